// The one queue, of the exam or of one question. The card changes only by the teacher's own act,
// so that a key can never land on an answer that came up while she was reading the last.

import { card } from "../card.js";
import { topDialog } from "../dialog.js";
import { button, follow, h, keyed, plain, redraw, text } from "../dom.js";
import { nameOf } from "../history.js";
import { complain } from "../messages.js";
import { basis, prompt, questionName, waiting, working } from "../parts.js";
import { isSaving, questionOf, Remote, state } from "../state.js";
import { t } from "../words.js";
import { finished, progress } from "./progress.js";

const ROUND = 5;
const SLOW_MS = 1000;
const skipped = [];
const isPlain = ({ why }) => why === "suggested" || why === "flagged";
const isSpotCheck = ({ why }) => why === "spot_check";
const needsFresh = ({ why }) => why === "conflict" || why === "changed_member";
const schemes = () => state.questions.map((one) => one.scheme).join();
const isTogether = () => localStorage.getItem("together") === "true";

export function markView(scope) {
  const element = h("section.panel.card.stack", { tabindex: -1, "aria-label": t("tab.mark") });
  const [heading, figures, evidence] = [h("div"), h("div.stack"), h("div.stack")];
  const queue = new Remote("queue", () => ({
    question: scope?.key,
    skipped: skipped.map((task) => [task.question, task.index]),
  }));
  const made = []; // the steps taken here, each with its task, for U to bring back
  let round = [];
  let task, control, isAdvancing, isOutdated, drawnAt;
  let dealtUnder = schemes();
  let showing = 0;
  let hasLostKey = false; // while no card could take it

  const rest = () => element.focus({ preventScroll: true });
  const isSame = (one, other) => one.question === other.question && one.index === other.index;

  /** A queue that was made before the latest marks may hold what they have dealt with. */
  function isOpen(one) {
    const question = questionOf(one.question);
    if (!question.isSet || skipped.some((other) => isSame(one, other))) return false;
    if (queue.isFresh && queue.value?.tasks.some((other) => isSame(one, other))) return true;
    if (one.why === "unjudged") return question.marks.get(one.index)?.unknown.length > 0;
    const equals = question.answers ? question.equals(one.index) : [one.index];
    return (isPlain(one) || isSpotCheck(one)) && !equals.some((index) => question.marks.has(index));
  }

  async function advance() {
    const turn = ++showing;
    isAdvancing = true;
    task = control = undefined;
    element.setAttribute("aria-busy", true);
    // The last reply has cards to spare, so she waits for a refit only when they run out.
    const last = queue.get()?.tasks ?? [];
    const slow = setTimeout(() => turn === showing && sayWorking(), SLOW_MS);
    if (isOutdated || !last.some(isOpen) || last.some(needsFresh)) await queue.fresh();
    clearTimeout(slow);
    if (turn !== showing) return; // an undo has brought a card back meanwhile
    const ready = queue.value?.tasks.filter(isOpen) ?? [];
    const holds = (one) => (one.blind && isPlain(one)) || ready.some((other) => isSame(one, other));
    if (isOutdated) round = round.filter(holds);
    isOutdated = false;
    // A round is seen through, so that the exam's queue stays a while with each question.
    round = round
      .filter((one) => isOpen(one) && (ready.length || one.exceptions))
      .map((one) => (one.exceptions ? one : (ready.find((other) => isSame(one, other)) ?? one)));
    if (!round.length)
      round = ready.filter((one) => one.question === ready[0].question).slice(0, ROUND);
    if (round.length && !queue.error) await show(round[0]);
    rested();
  }

  /** The cards in hand rest on a scale or a mark that she has since changed. */
  function dealAgain() {
    isOutdated = true;
    dealtUnder = schemes();
    return advance();
  }

  function sayWorking() {
    follow(element, "working", working);
    redraw(evidence);
  }

  function rested() {
    isAdvancing = false;
    element.setAttribute("aria-busy", false);
    if (element.isConnected) update();
  }

  async function show(next) {
    const turn = ++showing;
    const question = questionOf(next.question);
    task = next;
    control = undefined;
    let alike;
    try {
      await question.load();
      question.dealt = new Map(next.graded);
      if (isPlain(next) && isTogether() && !question.marks.has(next.index))
        alike = await question.ask("alike", { index: next.index, among: next.exceptions });
      if (alike && !next.blind) await question.grading.fresh(); // each line shows its score
    } catch (error) {
      complain(error);
    }
    if (turn === showing && question.answers) draw(question, alike?.wordings > 1 ? alike : null);
  }

  function draw(question, alike) {
    const shown = task;
    drawnAt = question.revision;
    function onDone(exceptions) {
      if (shown !== task) return;
      if (!exceptions) return show(shown); // with what was saved elsewhere
      made.push({ name: nameOf(state.undo), task: shown, restore: control.restore });
      round = round.filter((one) => one !== shown);
      // She has just read them, and they often deserve one score.
      const again = { ...shown, index: exceptions[0], why: "suggested", blind: true, exceptions };
      if (exceptions.length) round.unshift(again);
      advance();
    }
    control = card(question, task, alike, { onDone, rest });
    if (hasLostKey) control.lose?.();
    hasLostKey = false;
    const several = task.exceptions ? t("task.exceptions") : t("task.together");
    const title = isSpotCheck(task) ? t("task.spot") : alike ? several : t("task.mark");
    const together = button(keyed(t("together"), "G"), toggle, "button", {
      id: "together",
      "aria-pressed": String(isTogether()),
    });
    // A new question's heading is lit up, so that it is not marked as the last one.
    follow(heading, question.key, () =>
      h("div.heading.turned", {}, h("h1", {}, questionName(question)), prompt(question)),
    );
    follow(element, showing, () => [
      h("div.row", {}, h("h2.quiet.grow", {}, title), isPlain(task) && together),
      isTogether() &&
        !alike &&
        isPlain(task) &&
        !task.exceptions &&
        h("p.quiet", {}, t("together.none")),
      control.content,
      !isSpotCheck(task) &&
        h("div", {}, button(keyed(t("skip"), "S"), skip, "button", { id: "skip" })),
    ]);
    const guide = plain(question.guide) && [h("h3", {}, t("guide")), text(question.guide)];
    const rests = task.why === "flagged" && question.graded(task.index) && basis(question, task.index, "basis");
    redraw(
      evidence,
      [guide, rests].map((part) => part && h("div.panel.stack", {}, part)),
    );
    element.blur(); // a screen reader announces the card again only if the focus has left it
    if (!topDialog()) rest();
    scrollTo(0, 0);
  }

  function toggle() {
    if (isSaving()) return;
    localStorage.setItem("together", !isTogether());
    if (task) show(task);
  }

  function skip() {
    if (isSaving() || !control?.isSeen() || isSpotCheck(task)) return;
    skipped.push(task);
    made.length = 0;
    advance();
  }

  function unskip() {
    skipped.length = 0;
    advance();
  }

  function update() {
    const isRemarked = control && topDialog() && questionOf(task.question).revision !== drawnAt;
    if (dealtUnder !== schemes() || (isRemarked && !(task.blind && isOpen(task))))
      return dealAgain();
    const found = queue.get();
    for (const one of found?.tasks ?? []) questionOf(one.question)?.load().catch(() => {}); // show() tells of it
    const question = task ? questionOf(task.question) : scope;
    follow(figures, [found, question?.key, question?.revision, !task], () =>
      found && task ? progress(found, question, scope, rest) : null,
    );
    if (task || isAdvancing) return;
    if (!queue.error && (!queue.isFresh || found.tasks.some(isOpen))) return advance();
    follow(heading, null, () => h("h1.heading", {}, scope ? questionName(scope) : t("tab.mark")));
    redraw(evidence);
    const left = skipped.filter((one) => !scope || one.question === scope.key).length;
    follow(
      element,
      [found, left, queue.error?.words, state.revision],
      () => waiting(queue) || finished(found, scope, left, unskip),
    );
  }

  sayWorking();
  return {
    element: [heading, h("div.beside", {}, element, h("aside.stack", {}, figures, evidence))],
    update,
    /** Whether the step's answer was on this card a moment ago, and will be shown again. */
    shows: (step) => made.at(-1)?.name === nameOf(step),
    travelled({ way, step }) {
      const undone = way === "undo" && made.at(-1)?.name === nameOf(step) && made.pop();
      const back = undone.task;
      undone.restore?.();
      if (back) round = [back, ...round.filter((one) => !isSame(one, back) && !one.exceptions)];
      if (back || (task?.blind && isOpen(task))) show(back || task).then(rested);
      else dealAgain();
    },
    press(key) {
      if (key === "u" || key === "r") return false;
      if (isSaving() || isAdvancing) hasLostKey ||= /^[^fgs]$/.test(key);
      if (key === "g") toggle();
      else if (key === "s") skip();
      else if (!control?.press(key)) return false;
      // Or the Enter that follows would press that, and not save the score.
      else if (document.activeElement.matches("a, button, summary")) rest();
      return true;
    },
  };
}
