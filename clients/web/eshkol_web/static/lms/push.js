// Sends the released results to the LMS: what will change, her word, and what came of it.

import { dialog } from "../dialog.js";
import { button, checkbox, field, h, inline, plain, redraw, select } from "../dom.js";
import { table, text, ticked } from "../dom.js";
import { complain, explain, said } from "../messages.js";
import { questionName } from "../parts.js";
import { act, questionOf, refresh } from "../state.js";
import { agreeToRelease, isPending } from "../views/releases.js";
import { studentLink } from "../views/students.js";
import { number, t } from "../words.js";
import { about, ask, bar, reach } from "./reaching.js";

/**
 * @typedef {string | string[]} Words
 * @typedef {{ replace_changed: boolean, fudge: ?string }} Choices
 * @typedef {{ student: any, question: string, points: ?number }} Noted
 * @typedef {{ code: string, words: Words, students: Noted[] }} Notes
 * @typedef {{ student: any, question: string, before: ?number, comment: Words, after: number,
 *   feedback: ?Words }} Change
 * @typedef {{ title: Words, site: string, notices: Words[], changes: Change[], count: number,
 *   changed: Change[], isFudged: boolean, left: Notes[], batches: object[][] }} Plan
 */

/**
 * Hidden unless the open file came from an LMS.
 * @param {{ fresh: () => Promise<any> }} results
 */
export function sendPanel(results) {
  const outcome = h("div.stack", { id: "lms-outcome", role: "status" });
  const element = h("section.panel.stack", { hidden: true });

  async function begin() {
    const found = await results.fresh();
    if (found && isPending(found)) {
      if (!(await agreeToRelease(found, t("lms.release")))) return;
      if (!(await act("releases.release", null))) return;
    }
    redraw(outcome);
    await offer({ replace_changed: false, fudge: null }, outcome);
  }

  about().then(({ canPull, from }) => {
    if (!canPull || !from) return;
    const start = () => begin().catch(complain);
    redraw(
      element,
      h("h2", {}, t("lms.send", from)),
      h("p.quiet", {}, t("lms.send.help")),
      h("div", {}, button(t("lms.send", from), start, "button.primary", { id: "lms-send" })),
      outcome,
    );
    element.hidden = false;
  });
  return element;
}

/**
 * @param {Choices} choices
 * @param {HTMLElement} outcome
 */
async function offer(choices, outcome) {
  /** @type {?Plan} */
  const plan = await reach("plan", { choices }, null);
  if (!plan) return;
  const { body, close } = dialog(t("lms.ask"));
  /** @param {Partial<Choices>} chosen */
  const again = (chosen) => (close(), offer({ ...choices, ...chosen }, outcome).catch(complain));
  const replace = checkbox(choices.replace_changed, {
    id: "lms-replace",
    onchange: () => again({ replace_changed: replace.checked }),
  });
  const ways = ["", "clear", "keep"].map((way) => [way, t(`lms.fudge.${way || "leave"}`)]);
  const fudge = select(ways, choices.fudge ?? "", {
    id: "lms-fudge",
    onchange: () => again({ fudge: fudge.value || null }),
  });
  /** @param {MouseEvent} event */
  const agree = (event) => event.detail < 2 && (close(), send(plan, outcome));
  const isShownApart = (/** @type {Notes} */ { code }) => code === "lms_left_changed";
  redraw(
    body,
    h("p", {}, h("strong", {}, inline(plan.title)), " · ", h("bdi", { dir: "ltr" }, plan.site)),
    h(
      "div.stack",
      { id: "lms-plan" },
      plan.notices.map((words) => said(words)),
    ),
    plan.changed.length > 0 &&
      h(
        "div.notice.stack",
        {},
        h("p", {}, t("lms.changed")),
        changes(plan.changed),
        ticked(replace, t("lms.replace")),
      ),
    plan.left.filter((own) => !isShownApart(own)).map(notes),
    plan.isFudged && field(t("lms.fudge"), fudge),
    plan.count > 0 &&
      h(
        "details",
        {},
        h("summary", {}, t("lms.changes")),
        changes(plan.changes),
        plan.count > plan.changes.length &&
          h("p.quiet", {}, t("andMore", { n: plan.count - plan.changes.length })),
      ),
    h(
      "div.row",
      {},
      plan.count > 0 && button(t("lms.agree"), agree, "button.primary", { id: "agree" }),
      button(t(plan.count ? "cancel" : "close"), close),
    ),
  );
}

/**
 * A few students at a time, so that closing the dialog stops it.
 * @param {Plan} plan
 * @param {HTMLElement} outcome
 */
async function send({ batches, left: before }, outcome) {
  let [done, arrived, isStopped] = [0, 0, false];
  let failure = null;
  const left = new Map(before.map((own) => [own.code, own]));
  const total = batches.flat().length;
  const { body, close } = dialog(t("lms.sending"), () => (isStopped = true));
  for (const tickets of batches) {
    if (isStopped || failure) break;
    redraw(body, bar(t("lms.sending.help"), [done, total]));
    try {
      const reply = await ask("send", { tickets });
      for (const own of reply.left) {
        const students = [...(left.get(own.code)?.students ?? []), ...own.students];
        left.set(own.code, { ...own, students });
      }
      arrived += reply.arrived;
      failure = reply.failure && said(reply.failure);
    } catch (error) {
      failure = explain(error);
    }
    done += tickets.length;
  }
  close();
  redraw(
    outcome,
    h(arrived ? "p.done" : "p", {}, t("lms.arrived", { n: arrived })),
    (failure || done < total) && h("div.notice.stack", {}, failure, h("p", {}, t("lms.cut"))),
    [...left.values()].map(notes),
  );
  outcome.scrollIntoView({ block: "nearest" });
  await refresh().catch(complain);
}

/** @param {string} key */
const nameOf = (key) => questionName(/** @type {any} */ (questionOf(key)));

/** @param {Change[]} list */
function changes(list) {
  /** @param {Change} change */
  const row = ({ student, question, before, comment, after, feedback }) => [
    inline(student.name),
    nameOf(question),
    [before === null ? "–" : number(before), plain(comment) && text(comment, "p.answer.quiet")],
    [
      number(after),
      feedback !== null &&
        (plain(feedback) ? text(feedback, "p.answer.quiet") : h("p.quiet", {}, t("lms.unsaid"))),
    ],
  ];
  const headers = [t("student"), t("question"), t("lms.before"), t("lms.after")];
  return table(headers, list.map(row), "table.lined");
}

/** @param {Notes} own */
function notes({ code, words, students }) {
  /** @param {Noted} noted */
  const line = ({ student, question, points }) =>
    h(
      "li",
      {},
      studentLink(student),
      question && [" · ", nameOf(question)],
      points !== null && [" · ", number(points)],
    );
  const list = h("ul", {}, students.map(line));
  return h(
    "div.notice.stack",
    { "data-code": code },
    said(words),
    students.length > 8
      ? h("details", {}, h("summary", {}, t("lms.students", { n: students.length })), list)
      : list,
  );
}
