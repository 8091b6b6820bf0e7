// Small pieces that several views show.

import { button, h, inline, plain, text } from "./dom.js";
import { explain, said } from "./messages.js";
import { state } from "./state.js";
import { isolated, knows, number, percent, t } from "./words.js";

const LONG = 280;

/** A prediction differs from a mark in shape, fill and sign, and never in colour alone. */
export function chip(question, found, label) {
  if (!found) return h("span.chip.none", { title: t("unscored") }, "–");
  const isPredicted = found.source === "predicted";
  const name = `${label ?? t(`source.${found.source}`)}: ${number(found.score)}`;
  return h(
    `span.chip.shade-${question.shade(found.score)}.${isPredicted ? "predicted" : "given"}`,
    { dir: "ltr", role: "img", "aria-label": name, title: name },
    isPredicted && "≈",
    number(found.score),
  );
}

/** The whole answer. No view cuts one short. */
export function answerText(question, index, name = "span.answer", spans = [], attributes = {}) {
  const { text: words, hasAttachment } = question.answers[index];
  const isCode = /\n[ \t\xa0]+\S/.test(plain(words));
  const element = plain(words)
    ? text(words, isCode ? `${name}.code` : name, attributes, spans)
    : h(`${name}.blank`, attributes, t("blank"));
  if (hasAttachment) element.append(" ", h("span.tag.flag", {}, t("reason.attachment")));
  return element;
}

/** An answer to be marked. Unless it `isBlind`, the words that the reader quoted stand out. */
export function reading(question, index, isBlind, attributes = {}) {
  const isLong = plain(question.answers[index].text).length > LONG;
  const spans = (!isBlind && question.graded(index)?.opinion?.spans) || [];
  return answerText(question, index, `p.answer.reading${isLong ? ".long" : ""}`, spans, attributes);
}

export const times = (n) =>
  n > 1 && h("span.quiet.times", { dir: "ltr", title: t("copies", { n }) }, `×${number(n)}`);

/** A name that is a sentence is the question itself, and needs no label. */
export function questionName({ id, name }) {
  if (id.split(" ").length > 3) return inline(name);
  return [t("question"), /^\d/.test(id) ? " " : ": ", inline(name)];
}

export const prompt = (question, name) =>
  !question.id.endsWith(plain(question.prompt)) && text(question.prompt, name);

export const groupName = (group) =>
  plain(group.name) ? inline(group.name) : group.label ? t("group", { label: group.label }) : "";

export const opener = (question, index, wishes) => () =>
  dispatchEvent(new CustomEvent("openanswer", { detail: [question, index, wishes] }));

/** A line for one answer, which opens it. `place` keeps its id unique. */
export function sample(question, index, place) {
  const content = [chip(question, question.scoreOf(index)), answerText(question, index)];
  const attributes = { id: `${place}-${index}` };
  return h("li", {}, button(content, opener(question, index), "button.sample", attributes));
}

export function basis(question, index, place) {
  const lines = question.graded(index).basis.map((other) => {
    if (other >= 0) return sample(question, other, place);
    const example = question.examples[-other - 1];
    const found = { score: example.score ?? question.scale.at(-1) };
    const tag = h("span.tag", {}, t("example"));
    return h("li.sample", {}, chip(question, found, t("example")), text(example.text), tag);
  });
  return lines.length > 0 && [h("h3", {}, t("basis")), h("ul.list", {}, lines)];
}

export const flags = (reasons = []) =>
  [...new Set(reasons.map((name) => (knows(`reason.${name}`) ? name : "other")))].map((name) =>
    h("span.tag.flag", {}, t(`reason.${name}`)),
  );

/** The score as it stands, where it comes from, and why it is flagged. */
export function verdict(question, index, reasons) {
  const found = question.scoreOf(index);
  const sure =
    found?.source === "predicted" &&
    t("sure", { share: percent(Math.min(found.confidence, 0.99)) });
  const source = found?.marker
    ? t("markedBy", { marker: isolated(found.marker) })
    : t(found ? `source.${found.source}` : "unscored");
  return h(
    "div.row.verdict",
    {},
    chip(question, found),
    h("span.quiet", {}, source, sure && ` · ${sure}`),
    flags(reasons ?? found?.reasons),
  );
}

/** A model's opinion is only evidence, so it never looks like a score. */
export function opinion(question, index) {
  const found = question.scoreOf(index) && question.graded(index)?.opinion;
  if (!found) return null;
  const item = ({ name, isMet, quotes }) =>
    h("li", {}, isMet ? "✓ " : "✗ ", inline(question.label(name)), quotes.map(quote));
  const quote = (words) => [" ", h("q", {}, inline(words))];
  return h(
    "div.opinion.stack",
    {},
    h("p.quiet", {}, t("opinion", { score: Number(found.score.toFixed(1)) })),
    found.reasons.map((words) => text(words)),
    found.items.length > 0 && h("ul", {}, found.items.map(item)),
  );
}

export const notice = (words) => said(words, "p.notice");

export const figure = (label, value, note) =>
  h("div.figure", {}, h("dt", {}, label), h("dd", {}, h("strong", {}, value), h("span", {}, note)));

export const link = (label, href, name = "a.button", attributes = {}) =>
  h(name, { href, ...attributes }, label);

export const working = () => h("p.quiet", {}, t(state.embedding ? "working.reading" : "working"));

/** What to show of a `Remote` that has failed, or has not yet come. */
export function waiting(remote) {
  if (!remote.error) return remote.value === undefined && working();
  const retry = button(t("retry"), () => remote.retry());
  return h("div.notice.stack", { role: "alert" }, explain(remote.error), h("div", {}, retry));
}
