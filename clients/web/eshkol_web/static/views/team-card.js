// What is on a card of the team's queue. A marker's page knows nothing of the exam but this card.

import { button, field, form, h, inline, keyed, plain, text } from "../dom.js";
import { patience } from "../keys.js";
import { chip, reading } from "../parts.js";
import { Question } from "../question.js";
import { scorer } from "../scorer.js";
import { isolated, t } from "../words.js";

/**
 * @typedef {string | string[]} Text
 * @typedef {{score: number, rubric: string[] | null, marker?: Text}} Mark
 * @typedef {{hers: Mark, leads: Mark, isSame: boolean}} Comparison
 * @typedef {object} Card
 * @property {string} key
 * @property {string} ticket
 * @property {string} scheme
 * @property {"first" | "start" | "check" | "final" | "other"} kind
 * @property {{key: string, guide: Text}} question
 * @property {Text} text
 * @property {number} copies
 * @property {string[]} items
 * @property {number} [index] This and the rest are for the lead alone.
 * @property {{graded: [number, object][]}} [task]
 * @property {Mark[]} [marks]
 * @property {{marker: Text, note: Text}[]} [notes]
 * @typedef {{content: unknown[], press: (key: string) => unknown, isSeen: () => boolean}} Control
 */

const NOTE_CHARACTERS = 1000;

/**
 * The card's question, with its answer as the only one.
 * @param {Card} card
 * @returns {any}
 */
export const questionOn = (card) =>
  Object.assign(new Question(card.question.key), card.question, {
    answers: [{ text: card.text }],
  });

/**
 * @param {Card} card
 * @param {(path: string, values: object) => Promise<unknown>} send
 * @param {boolean} mayAsk
 * @returns {Control}
 */
export function marking(card, send, mayAsk) {
  const question = questionOn(card);
  const { scheme, items } = card;
  const answer = reading(question, 0, true, { id: "current" });
  /** @param {object} mark */
  const save = (mark) =>
    items.length
      ? send("team/judge", { scheme, items, ...mark })
      : send(card.kind === "final" ? "team/settle" : "team/give", { scheme, ...mark });
  const reads = /** @type {any} */ ([answer]);
  const control = scorer(question, { shown: null, items, save, reads });
  const asking = mayAsk && card.kind !== "start" ? askLead(send) : null;
  return {
    content: [
      answer,
      card.copies > 1 && h("p.reach", {}, t("copies", { n: card.copies })),
      items.length > 0 && h("p.notice", {}, t("team.items", { n: items.length })),
      card.notes?.map(({ marker, note }) =>
        h("div.notice.stack", {}, t("team.asks", { marker: named(marker) }), text(note)),
      ),
      Boolean(card.marks?.length) &&
        h(
          "ul.list",
          { id: "given" },
          card.marks?.map((mark) => markLine(question, mark, inline(mark.marker))),
        ),
      control.element,
      asking?.element,
    ],
    isSeen: control.isSeen,
    press: (key) => (key === "f" && asking ? asking.open() : control.press(key)),
  };
}

/**
 * Her mark on one of the first few, beside the lead's.
 * @param {Card} card
 * @param {Comparison} comparison
 * @param {() => void} onNext
 * @returns {Control}
 */
export function compared(card, { hers, leads, isSame }, onNext) {
  const question = questionOn(card);
  const verdict = t(isSame ? "team.same" : "team.differs");
  return pause(onNext, [
    reading(question, 0, true),
    h(isSame ? "p.done" : "p.notice", { id: "compared", role: "status" }, verdict),
    h(
      "ul.list",
      {},
      markLine(question, hers, t("team.yours")),
      markLine(question, leads, t("team.leads")),
    ),
  ]);
}

/**
 * Something to read before the next card.
 * @param {() => void} onNext
 * @param {unknown[]} content
 * @returns {Control}
 */
export function pause(onNext, content) {
  const row = h("div.scorer");
  const isSeen = patience(row, () => {});
  const next = () => isSeen() && onNext();
  row.append(button(keyed(t("team.next"), "Enter"), next, "button.primary", { id: "next" }));
  return { content: [content, row], isSeen, press: (key) => key === "Enter" && (next(), true) };
}

/** @param {Text} name */
export const named = (name) => isolated(plain(name));

/**
 * @param {any} question
 * @param {Mark} mark
 * @param {unknown} who
 */
function markLine(question, { score, rubric }, who) {
  /** @param {{name: string, label: Text}} item */
  const item = ({ name, label }) =>
    h("span.tag", {}, rubric?.includes(name) ? "✓ " : "✗ ", inline(label));
  const given = chip(question, { score, source: "teacher" }, t("score"));
  return h("li.sample", {}, given, h("div.row", {}, h("span", {}, who), rubric && question.rubric.map(item)));
}

/** @param {(path: string, values: object) => Promise<unknown>} send */
function askLead(send) {
  const note = h("input", { id: "note", dir: "auto", maxlength: NOTE_CHARACTERS });
  const element = h(
    "details",
    { ontoggle: () => element.open && note.focus() },
    h("summary", { id: "ask" }, keyed(t("team.ask"), "F")),
    form(
      "form.row.fields",
      () => send("team/ask", { note: note.value }),
      field(t("team.note"), note, "label.field.grow"),
      h("button", { type: "submit" }, t("team.ask.send")),
    ),
  );
  note.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape") return;
    element.open = false;
    element.closest(".card").focus();
  });
  function open() {
    element.open = true;
    note.focus();
    return true;
  }
  return { element, open };
}
