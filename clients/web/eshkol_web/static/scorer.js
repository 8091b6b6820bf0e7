// The controls that choose a mark. Keys only choose, and Enter saves: were a digit to save at
// once, "7.5" would give 7 to one student and 5 to the next.

import { button, checkbox, h, inline, keyed, redraw } from "./dom.js";
import { patience } from "./keys.js";
import { announce } from "./messages.js";
import { sight } from "./sight.js";
import { isolated, number, t } from "./words.js";

const MAX_BUTTONS = 21;
const SECOND_THOUGHT_MS = 1000;
const LETTERS = [..."abcdehijklmnopqtvwxyz"]; // F, G, R, S and U are commands
const ITEM_KEYS = [..."1234567890", ...LETTERS, ...LETTERS.map((letter) => letter.toUpperCase())];

/**
 * `shown` is the mark or the prediction to start from, and `items` the rubric items to judge, if
 * not all. `save` gets `{score}` or `{rubric}`, and resolves when it is over. No key saves until
 * the elements that she `reads` have been in the window.
 */
export function scorer(question, { shown, items, save, reads = [] }) {
  const help = h("p.quiet.help", { "aria-live": "polite" });
  const element = h("div.stack.scorer");
  const say = (words, isWarning = false) => {
    redraw(help, words);
    help.classList.toggle("warning", isWarning);
    if (isWarning && help.getBoundingClientRect().bottom > innerHeight) announce(words);
  };
  const isSeen = patience(element, () => say(t("keys.early"), true));
  let isSaving = false;
  let hasLostKey = false;

  async function give(value, isClicked = false) {
    if (isSaving || !isSeen()) return;
    if (!isClicked && !isRead()) return isSeen.again();
    isSaving = true;
    await save(value);
    isSaving = false;
  }

  const control = (question.rubric.length ? rubric : scale)(question, { shown, items, give, say });
  element.append(...control.elements, help);
  const inSight = [reads, shown?.rubric && control.elements[0]].flat().filter(Boolean);
  const isRead = inSight.length ? sight(inSight) : () => true;

  /** After a key was held back, what Enter would save may not be what she typed. */
  function press(key) {
    if (!control.takes(key)) return false;
    if (isSaving) return true;
    if (!isSeen()) hasLostKey ||= key !== "Enter";
    else if (key === "Enter" && hasLostKey && (question.rubric.length || !control.isTouched())) {
      hasLostKey = false;
      say(t("keys.lost"), true);
    } else if (control.press(key) === false) hasLostKey = true;
    return true;
  }

  return {
    element,
    isTouched: control.isTouched,
    isSeen,
    press,
    lose: () => (hasLostKey = true),
  };
}

function scale(question, { shown, give, say }) {
  const spell = (score) => String(Number(score.toFixed(3)));
  const isShort = question.scale.length <= MAX_BUTTONS;
  const buttons = (isShort ? question.scale : []).map((score) =>
    button(
      h("bdi", { dir: "ltr" }, number(score)),
      (event) => event.detail < 2 && give({ score }, event.detail === 1),
      `button.shade-${question.shade(score)}`,
      { "aria-pressed": String(shown?.source === "teacher" && shown.score === score) },
    ),
  );
  const entry = h("input.points", { dir: "ltr", inputmode: "decimal", "aria-label": t("score") });
  const meant = () => {
    const value = entry.value.trim() && Number(entry.value.replace(",", "."));
    return question.scale.find((score) => value !== "" && spell(score) === spell(value));
  };
  const begins = (keys) =>
    question.scale.some((score) => spell(score).startsWith(keys.replace(/^\./, "0.")));
  let typedAt = 0;

  function show() {
    const [keys, score] = [entry.value, meant()];
    buttons.forEach((one, place) => one.classList.toggle("typed", question.scale[place] === score));
    if (score !== undefined) say(t("keys.typed", { score }));
    else if (keys && begins(keys)) say(t("keys.typing", { keys: isolated(keys) }));
    else if (keys) say(t("keys.offScale", { keys: isolated(keys) }), true);
    else say(shown ? t("keys.accept", { score: shown.score }) : t("keys.scale"));
  }

  function finish(event) {
    const score = entry.value ? meant() : shown?.score;
    if (score !== undefined) return give({ score }, event?.detail === 1);
    // What was refused stays, so that a second Enter cannot accept the prediction in its place.
    if (entry.value) say(t("keys.offScale", { keys: isolated(entry.value) }), true);
    typedAt = -Infinity;
  }

  function press(key) {
    if (key === "Enter") return finish();
    const keys = entry.value + key.replace(",", ".");
    const isPaused = performance.now() - typedAt > SECOND_THOUGHT_MS;
    const isHalfTyped =
      entry.value.includes(".") && (entry.value.endsWith(".") || meant() === undefined);
    const isAnew = isPaused && /\d/.test(key) && !begins(keys) && !isHalfTyped;
    if (key === "Backspace") entry.value = entry.value.slice(0, -1);
    else entry.value = isAnew || typedAt === -Infinity ? key : keys;
    typedAt = performance.now();
    show();
  }

  entry.addEventListener("input", show);
  entry.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && finish());
  const range = t("scale.range", { low: question.scale[0], high: question.scale.at(-1) });
  const typing = [entry, h("span.quiet", {}, range), button(keyed(t("save"), "Enter"), finish)];
  show();
  return {
    elements: [
      h(
        isShort ? "div.scores" : "div.row",
        { role: "group", "aria-label": t("score") },
        isShort ? buttons : typing,
      ),
    ],
    isTouched: () => entry.value !== "",
    takes: (key) => /^([\d.,-]|Enter|Backspace)$/.test(key),
    press,
  };
}

function rubric(question, { shown, items, give, say }) {
  const asked = question.rubric.filter(({ name }) => !items?.length || items.includes(name));
  const boxes = asked.map(({ name }) => checkbox(Boolean(shown?.rubric?.includes(name))));
  // An item has one key, whichever others are asked about with it.
  const keys = asked.map((item) => ITEM_KEYS[question.rubric.indexOf(item)]);
  const printed = (key) => key?.replace(/[A-Z]/, "⇧$&").toUpperCase();
  const lines = asked.map(({ label, points }, place) =>
    h(
      "label.item",
      {},
      boxes[place],
      h("kbd", { dir: "ltr" }, printed(keys[place])),
      h("span.grow", {}, inline(label)),
      h("span.quiet", {}, t("points", { n: points })),
    ),
  );
  const met = () => asked.filter((_, place) => boxes[place].checked).map(({ name }) => name);
  const finish = (isClicked) => give({ rubric: met() }, isClicked);
  const save = button(
    keyed(t("save"), "Enter"),
    (event) => event.detail < 2 && finish(event.detail === 1),
    "button.primary",
  );
  const boxOf = (key) => boxes[keys.indexOf(key)];
  const hint = t(
    shown?.rubric && shown.source === "predicted" ? "keys.predictedItems" : "keys.rubric",
  );
  say(hint);
  return {
    elements: [
      h("div.stack.items", { role: "group", "aria-label": t("rubric") }, lines),
      h("div", {}, save),
    ],
    isTouched: () => boxes.some((box) => box.checked !== box.defaultChecked),
    takes: (key) => key === "Enter" || ITEM_KEYS.includes(key),
    /** Gives false for a key that is no item's. */
    press(key) {
      if (key !== "Enter" && !boxOf(key)) {
        say(t("keys.noItem", { key: isolated(printed(key)) }), true);
        return false;
      }
      say(hint);
      return key === "Enter" ? finish() : boxOf(key).click();
    },
  };
}
