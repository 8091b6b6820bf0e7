// Undo and redo. A step that is not on the screen is shown before it is taken back.

import { confirm } from "./dialog.js";
import { h } from "./dom.js";
import { announce, said } from "./messages.js";
import { answerText, questionName } from "./parts.js";
import { act, allSaved, isSaving, questionOf, state } from "./state.js";
import { t } from "./words.js";

const MAX_ANSWERS = 8;
let isBusy = false;

export const nameOf = (step) => `${step.question} ${step.number}`;

/** `way` is "undo" or "redo". Asked for during a save, it waits, and so takes back that save. */
export async function travel(way, { step, asks = true } = {}) {
  if (isSaving()) {
    const isTravelling = isBusy;
    if (!(await allSaved())) return;
    asks = isTravelling || way === "redo";
  }
  step ??= state[way];
  if (!step) return announce(t(`${way}.nothing`));
  if (isBusy) return;
  isBusy = true;
  try {
    const question = await questionOf(step.question)?.load();
    if (asks && !(await confirm(t(`${way}.ask`), describe(step, question), t(way)))) return;
    if (!(await act(`history.${way}`, question, { number: step.number }))) return;
    announce(t(`${way}.done`), step.words);
    dispatchEvent(new CustomEvent("travelled", { detail: { way, step } }));
  } finally {
    isBusy = false;
  }
}

function describe(step, question) {
  const line = (index) => h("li.sample", {}, answerText(question, index));
  const rest = step.indexes.length - MAX_ANSWERS;
  return [
    question && state.questions.length > 1 && h("p.quiet", {}, questionName(question)),
    h("p", {}, t("step"), " ", said(step.words, "strong")),
    question && h("ul.list", {}, step.indexes.slice(0, MAX_ANSWERS).map(line)),
    rest > 0 && h("p.quiet", {}, t("andMore", { n: rest })),
  ];
}
