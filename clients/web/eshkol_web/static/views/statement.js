// How one student's total is made: each question's score and weight, and its rubric items.

import { h, inline, table } from "../dom.js";
import { said } from "../messages.js";
import { questionName } from "../parts.js";
import { questionOf } from "../state.js";
import { number, t } from "../words.js";

/**
 * @typedef {import("../reason.js").Shown} Shown
 * @typedef {{question: string, found: {score: number, source: string} | null, top: number,
 *   weight: number, points: number | null, most: number}} Part
 * @typedef {{name: Shown, points: number, is_met: boolean, is_judged: boolean}} Item
 */

/** @param {{source: string}} found */
const source = (found) =>
  t(found.source === "teacher" ? "statement.marked" : `source.${found.source}`);

/**
 * @param {{answers: Part[], most: number, remarks: Shown[]}} student
 * @param {string | null} total
 * @param {string | false | null} range
 */
export function statement({ answers, most, remarks }, total, range) {
  /** @param {Part} part */
  const row = ({ question, found, top, weight, points, most: share }) => [
    questionName(/** @type {any} */ (questionOf(question))),
    [
      t("statement.of", { score: found?.score ?? "–", top }),
      found && [" ", h("span.quiet", {}, source(found))],
    ],
    number(weight),
    t("statement.of", { score: points ?? "–", top: share }),
  ];
  const sum = [
    h("strong", {}, t("total")),
    h("span.quiet", {}, range),
    "",
    [h("strong", { id: "total" }, total ?? "–"), " ", t("outOf", { top: most })],
  ];
  return h(
    "section.panel.stack",
    { id: "statement" },
    table(
      [t("question"), t("score"), t("statement.weight"), t("statement.points")],
      [...answers.map(row), sum],
      "table.lined",
    ),
    remarks.map((remark) => said(remark)),
  );
}

/** @param {Item[]} items */
export function rubricItems(items) {
  /** @param {Item} item */
  const line = ({ name, points, is_met: isMet, is_judged: isJudged }) => {
    const how = isJudged ? (isMet ? "met" : "missed") : "unjudged";
    return h(
      "li",
      {},
      h(how === "met" ? "span.tag.good" : "span.tag.flag", {}, t(`statement.${how}`)),
      " ",
      inline(name),
      " ",
      h("span.quiet", {}, t("statement.worth", { n: points })),
    );
  };
  return items.length > 0 && h("ul.stack.judged", {}, items.map(line));
}
