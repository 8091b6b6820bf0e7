// The team's one queue. The server deals one card at a time, and holds its answer for her.

import { call } from "../api.js";
import { card as fullCard } from "../card.js";
import { topDialog } from "../dialog.js";
import { button, follow, h, inline, keyed, plain, redraw, text } from "../dom.js";
import { announce, complain, explain, saving } from "../messages.js";
import { link, notice, opener, prompt, questionName, waiting } from "../parts.js";
import { whileHere } from "../presence.js";
import { questionOf as find, refresh, Remote, state as untyped } from "../state.js";
import { t } from "../words.js";
import { finished } from "./progress.js";
import { compared, marking, pause, questionOn } from "./team-card.js";

/**
 * @typedef {import("./team-card.js").Card} Card
 * @typedef {import("./team-card.js").Control} Control
 * @typedef {object} Dealt
 * @property {Card | null} card
 * @property {number} count
 * @property {{number: number, words: string} | null} undo
 * @property {number} open
 * @property {boolean} hasQuestions
 * @property {string[]} warnings
 */

const state = /** @type {any} */ (untyped);
const questionOf = /** @type {(key: string) => any} */ (find);
const STALE = ["team_scoring_changed", "team_answer_gone", "team_released", "team_already_final"];
/** @type {string[]} */
const skipped = [];

/** @param {any} scope The one question that the lead has chosen, if any. */
export function teamMarkView(scope) {
  const isLead = state.person.role === "lead";
  const element = h("section.panel.card.stack", { tabindex: -1, "aria-label": t("tab.mark") });
  const [heading, aside] = [h("div"), h("aside.stack")];
  const about = () => ({ download: state.download, question: scope?.key });
  const queue = new Remote("queue", () => ({ question: scope?.key, skipped: [] }));
  /** @type {Map<number, string>} The lead's steps, each with its card's key. */
  const made = new Map();
  /** @type {Dealt | undefined} */
  let dealt;
  /** @type {Control | undefined} */
  let control;
  /** @type {Promise<unknown>} */
  let turn = Promise.resolve();
  let [isBusy, isPreparing, isHeld, seen] = [false, false, false, 0];

  const rest = () => topDialog() || element.focus({ preventScroll: true });

  /**
   * One after another, so that a late renewal cannot cross the next card's lease.
   * @param {string} path
   * @param {object} values
   */
  function ask(path, values = {}) {
    const reply = turn.then(() => call(path, { ...about(), ...values }));
    turn = reply.catch(() => {});
    return reply;
  }

  /** @param {() => Promise<unknown>} work */
  async function busy(work) {
    if (isBusy) return;
    element.setAttribute("aria-busy", (isBusy = true));
    await work().finally(() => element.setAttribute("aria-busy", (isBusy = false)));
  }

  const advance = (again = "") => busy(() => deal(again));

  async function deal(again = "") {
    [control, isHeld] = [undefined, false];
    try {
      const next = /** @type {Dealt} */ (await ask("team/next", { again, skipped }));
      if (isLead) await refresh();
      seen = state.revision;
      if (next.card) await show(next.card);
      dealt = next;
    } catch (error) {
      dealt = undefined;
      const retry = button(t("retry"), () => advance(again), "button", { id: "retry" });
      const failure = h("div.notice.stack", { role: "alert" }, explain(error), h("div", {}, retry));
      return follow(element, Date.now(), () => failure);
    }
    drawAside();
    if (dealt.card) prepare();
    else drawIdle();
  }

  /** The next cards are worked out while she reads this one. */
  function prepare() {
    if (isPreparing) return;
    isPreparing = true;
    const over = () => (isPreparing = false);
    call("team/prepare", about()).then(over, over);
  }

  /** @param {Card} card */
  async function show(card) {
    const question = questionOn(card);
    const whole = isLead && (await questionOf(question.key).load());
    const onDone = (/** @type {unknown} */ reply) => {
      if (reply) made.set(state.undo?.number, card.key);
      advance(reply ? "" : card.key);
    };
    if (card.task) whole.dealt = new Map(card.task.graded);
    const shown = card.task
      ? fullCard(whole, card.task, null, { onDone, rest })
      : marking(card, (path, values) => busy(() => send(card, path, values)), !isLead);
    follow(heading, question.key, () =>
      h("div.heading.turned", {}, h("h1", {}, questionName(question)), prompt(question)),
    );
    const mayOpen = whole && ["first", "final"].includes(card.kind);
    draw(t(`team.title.${card.kind}`), shown, [
      isLead && button(keyed(t("skip"), "S"), skip, "button", { id: "skip" }),
      mayOpen && button(t("team.open"), opener(whole, card.index), "button.plain"),
    ]);
    isHeld = card.kind !== "start";
  }

  /**
   * @param {string} title
   * @param {Control} next
   * @param {unknown[]} buttons
   */
  function draw(title, next, buttons = []) {
    control = next;
    const row = buttons.some(Boolean) && h("div.row", {}, buttons);
    follow(element, Math.random(), () => [h("h2.quiet", {}, title), next.content, row]);
    element.blur(); // a screen reader announces the card again only if the focus has left it
    rest();
    scrollTo(0, 0);
  }

  /**
   * @param {Card} card
   * @param {string} path
   * @param {object} values
   */
  async function send(card, path, values) {
    let reply;
    try {
      reply = await saving(ask(path, { ticket: card.ticket, ...values }));
    } catch (error) {
      complain(error, true);
      return STALE.includes(/** @type {{code: string}} */ (error).code) && deal(card.key);
    }
    if (reply.comparison && card.kind === "start") {
      isHeld = false;
      return draw(t("team.title.start"), compared(card, reply.comparison, advance));
    }
    await deal();
    if (isLead) made.set(state.undo?.number, card.key);
    announce(t("saved"), (isLead ? state : dealt)?.undo?.words);
  }

  async function undo() {
    if (!dealt?.undo) return announce(t("undo.nothing"));
    const { number, words } = dealt.undo;
    try {
      await saving(ask("team/undo", { number }));
      await deal();
      announce(t("undo.done"), words);
    } catch (error) {
      complain(error, true);
    }
  }

  function skip() {
    if (isBusy || !dealt?.card || !control?.isSeen()) return;
    skipped.push(dealt.card.key);
    advance();
  }

  function unskip() {
    skipped.length = 0;
    advance();
  }

  async function stay() {
    const card = dealt?.card;
    if (isBusy || topDialog()) return;
    if (!card) return advance();
    if (!isHeld) return;
    const { isHers } = await ask("team/stay", { ticket: card.ticket }).catch(() => ({}));
    if (isHers !== false || isBusy || card !== dealt?.card) return;
    isHeld = false;
    draw(t("tab.mark"), pause(advance, [h("p.notice", { id: "lapsed" }, t("team.lapsed"))]));
  }

  function drawAside() {
    const guide = dealt?.card?.question.guide ?? "";
    const undoing = { id: "undo-mark", disabled: !dealt?.undo };
    redraw(
      aside,
      h(
        "div.panel.stack",
        {},
        h("h2", {}, inline(state.title)),
        h("p", { id: "marked" }, t("team.count", { n: dealt?.count })),
        dealt?.warnings.map((words) => notice(words)),
        isLead
          ? link(t("team.see"), "#team", "a.quiet")
          : h("div", {}, button(keyed(t("team.undo"), "U"), () => busy(undo), "button", undoing)),
      ),
      plain(guide) && h("div.panel.stack", {}, h("h3", {}, t("team.guide")), text(guide)),
    );
  }

  function drawIdle() {
    if (!dealt) return;
    const { open, hasQuestions } = dealt;
    follow(heading, null, () => h("h1.heading", {}, t("tab.mark")));
    const [found, left] = [isLead && !open && queue.get(), skipped.length];
    if (isLead && !open && (left || !found?.tasks.length)) {
      return follow(element, [found, left, queue.error?.words, state.revision], () =>
        [waiting(queue) || finished(found, scope, left, unskip)].flat(),
      );
    }
    const why = !hasQuestions ? "team.idle.unset" : open ? "team.idle.open" : "team.idle.done";
    follow(element, [why, open], () => [
      h("h2", { id: "idle" }, t("team.idle")),
      h("p", {}, t(why, { n: open })),
      h("div", {}, button(t("team.look"), () => advance())),
    ]);
  }

  /** The lead may have marked the answer in its dialog, or begun a spot check. */
  function update() {
    if (isBusy || !dealt || !isLead) return;
    if (state.revision !== seen && !dealt.card?.task) {
      const mark = dealt.card && questionOf(dealt.card.question.key).marks.get(dealt.card.index);
      if (!dealt.card || mark?.marker === state.person.id) return advance();
    }
    if (!dealt.card) drawIdle();
  }

  redraw(element, h("p.quiet", {}, t("working")));
  whileHere(element, stay);
  advance();
  return {
    element: [heading, h("div.beside", {}, element, aside)],
    update,
    shows: (/** @type {{number: number}} */ step) => made.has(step.number),
    travelled: (/** @type {{step: {number: number}}} */ { step }) => advance(made.get(step.number)),
    press(/** @type {string} */ key) {
      if (isBusy) return key !== "Tab";
      if (key === "u" && !isLead) busy(undo);
      else if (key === "s" && isLead) skip();
      else if (!control?.press(key)) return false;
      // Or the Enter that follows would press that, and not save the score.
      else if (document.activeElement?.matches("a, button, summary")) rest();
      return true;
    },
  };
}
