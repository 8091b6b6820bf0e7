// The card on which one task of the queue is done: an answer, or alike answers together.

import { commentBox } from "./answer.js";
import { button, field, h, inline, keyed, redraw, text } from "./dom.js";
import { draftTicks } from "./drafts.js";
import { giveFeedback } from "./groups.js";
import { patience } from "./keys.js";
import { chip, groupName, opinion, reading, verdict } from "./parts.js";
import { picker } from "./picker.js";
import { scorer } from "./scorer.js";
import { isSaving } from "./state.js";
import { t } from "./words.js";

/**
 * `alike` has the answers to mark with this one, and their differing words. `onDone` gets the
 * answers that she unticked, or null if the work had changed elsewhere. `restore`, on what is
 * returned, brings back her words and ticks, for when the step is undone.
 */
export function card(question, task, alike, { onDone, rest }) {
  const seen = question.revision;
  async function send(action, values) {
    const reply = await giveFeedback(action, question, values, { seen });
    if (reply || question.revision !== seen) onDone(reply && (values.refused ?? []));
    return reply;
  }
  const kind = { changed_member: member, unjudged: items, conflict }[task.why] ?? marking;
  return kind(question, task, { alike, send, rest });
}

/** What is known of the answer, unless the task is blind. */
function evidence(question, { index, blind, reasons, former }) {
  if (blind) return question.marks.has(index) && verdict(question, index);
  const before = former != null && h("p.notice", {}, t("task.former", { score: former }));
  return [verdict(question, index, reasons), before, opinion(question, index)];
}

function marking(question, task, { alike, send, rest }) {
  const { index, blind } = task;
  const open = task.exceptions ?? task.equals;
  const own = question.marks.has(index)
    ? [index]
    : open.filter((one) => question.equals(index).includes(one) && !question.marks.has(one));
  const listed = alike ? alike.indexes : own;
  const chosen = alike ? draftTicks(question, listed, "card") : new Set(listed);
  const comment = commentBox(question, listed, "comment", enter, rest);
  const isShared = listed.length > 1; // no name shows, so her words are for all whom she marks
  const [reach, label] = [h("p.reach", { id: "reach" }), h("span")];
  const shown = !blind || question.marks.has(index) ? question.scoreOf(index) : null;

  async function save(mark) {
    const indexes = listed.filter((one) => chosen.has(one));
    if (!indexes.length) return;
    const refused = listed.filter((one) => !chosen.has(one));
    const sent = comment.value;
    const words = comment.isChanged() ? sent : null;
    const reply =
      alike || (isShared && words)
        ? await send("marks.give_many", { indexes, ...mark, feedback: words ?? "", refused })
        : await send("marks.give", { index, ...mark, comment: words });
    if (reply) for (const draft of [comment, chosen]) draft.forget?.(sent);
  }

  function enter() {
    if (control.isTouched()) control.press("Enter");
    else rest();
  }

  function count() {
    const n = chosen.size;
    redraw(reach, alike ? t("together.reach", { n }) : n > 1 && t("copies", { n }));
    redraw(label, isShared ? t("feedback.for", { n }) : t("comment"));
  }

  const wishes = { id: "alike", isBlind: blind, spans: new Map(alike?.spans), onChange: count };
  const answers = alike
    ? picker(question, listed, chosen, wishes)
    : reading(question, index, blind, { id: "current" });
  const control = scorer(question, { shown, save, reads: [answers, comment.isChanged() && comment] });
  count();
  return {
    content: [
      answers,
      reach,
      !alike && evidence(question, task),
      control.element,
      field(keyed(label, "F"), comment),
    ],
    isSeen: control.isSeen,
    lose: control.lose,
    restore: () => [comment, chosen].forEach((draft) => draft.keep?.()),
    press: (key) => (key === "f" ? !comment.focus() : control.press(key)),
  };
}

/** An answer that was marked before the rubric had these items. */
function items(question, task, { send }) {
  const judged = (met) => Object.fromEntries(task.items.map((item) => [item, met.includes(item)]));
  const answer = reading(question, task.index, true, { id: "current" });
  const control = scorer(question, {
    items: task.items,
    reads: [answer],
    save: ({ rubric }) =>
      send("marks.judge_items", { indexes: [task.index], items: judged(rubric) }),
  });
  return {
    ...control,
    content: [
      answer,
      h("p.notice", {}, t("task.items", { n: task.items.length })),
      control.element,
    ],
  };
}

/** A member of a kept group whose score has changed since it got the group's feedback. */
function member(question, task, { send }) {
  const [group] = task.groups;
  const answer = (action) => () => send(action, { id: group.id, indexes: [task.index] });
  return choice(
    question,
    task,
    [
      verdict(question, task.index, []),
      h("p.notice", {}, t("task.member"), " ", groupName(group)),
      text(group.feedback, "p.answer.feedback"),
    ],
    [
      [t("member.keep"), answer("groups.accept")],
      [t("member.remove"), answer("groups.refuse")],
    ],
  );
}

/** Equal answers with different marks. It is asked once, for all of them. */
function conflict(question, task, { send }) {
  const equals = question.equals(task.index);
  const marked = task.rivals.filter((index) => question.marks.has(index));
  const judgement = ({ score, rubric }) => (rubric ? { rubric } : { score });
  const forAll = (index) => {
    const mark = question.marks.get(index);
    const met = mark.rubric?.map((item) => [" · ", inline(question.label(item))]);
    return [
      [t("conflict.all"), " ", chip(question, { ...mark, source: "teacher" }), met],
      () => send("marks.give_many", { indexes: marked, ...judgement(mark) }),
    ];
  };
  const keep = () => send("marks.keep_differing", { index: task.index });
  return choice(question, task, h("p.notice", {}, t("task.conflict", { n: equals.length })), [
    ...task.kinds.filter((index) => marked.includes(index)).map(forAll),
    [t("conflict.keep", { score: question.marks.get(task.index)?.score ?? "" }), keep],
  ]);
}

function choice(question, task, content, options) {
  const row = h("div.row.scorer");
  const isSeen = patience(row, () => {});
  const press = (choose) => () => !isSaving() && isSeen() && choose();
  row.append(...options.map(([label, choose]) => button(label, press(choose))));
  const answer = reading(question, task.index, true, { id: "current" });
  const help = h("p.warning", { "aria-live": "polite" });
  return {
    content: [answer, content, row, help],
    isSeen,
    press: (key) => /^(\d|Enter)$/.test(key) && !redraw(help, t("keys.buttons")),
  };
}
