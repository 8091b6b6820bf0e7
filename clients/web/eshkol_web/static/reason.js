// The marked answers that explain a predicted score, and how each differs from the answer.

import { h, inline, text } from "./dom.js";
import { said } from "./messages.js";
import { chip } from "./parts.js";
import { t } from "./words.js";

/**
 * @typedef {string | string[]} Shown
 * @typedef {{text: Shown, score: number, isExample: boolean, gains: Shown[], spans: number[][],
 *   lacks: Shown[], remark: Shown | null}} Cited
 * @typedef {{words: Shown, same: Cited[], more: Cited[], doubt: Shown | null}} Reason
 */

const MAX_WORDS = 8;

/**
 * @param {string} label
 * @param {Shown[]} words
 */
const listed = (label, words) =>
  words.length > 0 &&
  h(
    "p.quiet",
    {},
    label,
    words.slice(0, MAX_WORDS).map((word, place) => [place ? " · " : " ", inline(word)]),
    words.length > MAX_WORDS && "…",
  );

/**
 * @param {object} question
 * @param {Reason} reason
 */
export function precedents(question, { same, more, doubt }) {
  /** @param {Cited} one */
  const line = (one) =>
    h(
      "li.sample",
      {},
      chip(question, { score: one.score, source: "teacher" }, undefined),
      h(
        "div.grow",
        {},
        text(one.text, "p.answer", {}, one.spans),
        listed(t("why.gains"), one.gains),
        listed(t("why.lacks"), one.lacks),
        one.remark && said(one.remark, "p.quiet"),
      ),
      one.isExample && h("span.tag", {}, t("example")),
    );
  /**
   * @param {string} name
   * @param {Cited[]} cited
   */
  const list = (name, cited) =>
    cited.length > 0 &&
    h(`div.${name}`, {}, h("h3", {}, t(`why.${name}`)), h("ul.list", {}, cited.map(line)));
  return [
    doubt && said(doubt, "p.notice"),
    list("same", same),
    list("more", more),
    [...same, ...more].some((one) => one.spans.length) && h("p.quiet", {}, t("why.help")),
  ];
}
