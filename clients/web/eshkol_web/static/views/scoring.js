// What a question asks, the teacher's guide, and its scale or rubric.

import { choose as ask, confirm } from "../dialog.js";
import { button, field, form, h, plain, redraw } from "../dom.js";
import { box, draftBox, draftOf, keepDraft } from "../drafts.js";
import { setUpReader } from "../endpoint.js";
import { about } from "../lms/reaching.js";
import { complain, said } from "../messages.js";
import { agreeToSend, read } from "../reader.js";
import { act, state } from "../state.js";
import { isolated, listed, number, t } from "../words.js";

const COMMON = ["0, 1", "0, 0.5, 1", "0-2", "0-3", "0-5", "0-10"];
const MAX_PREFILLED = 20;

export function scoringView(question) {
  let seen = question.revision;
  const [wasSet, top] = [question.isSet, question.lmsMaximum];
  const drafted = (name, tag, attributes, saved) =>
    draftBox(
      tag,
      { id: name, ...attributes },
      `${name} ${question.key}`,
      saved,
      seen,
    );
  const prompt = drafted("prompt", "textarea", { rows: 2 }, plain(question.prompt));
  const guide = drafted("guide", "textarea", { rows: 4, maxlength: 20000 }, plain(question.guide));
  const hasScale = !question.rubric.length && (question.isSet || question.marks.size > 0);
  const likely = state.questions.findLast((one) => one.isSet && !one.rubric.length);
  // On the LMS's own scale, the totals and the pass mark mean the same here as there.
  const upToTop = Number.isInteger(top) && top > 0 && top <= MAX_PREFILLED ? `0-${top}` : null;
  const scale = drafted(
    "scale",
    "input",
    { required: true },
    hasScale ? question.typedScale : (upToTop ?? likely?.typedScale ?? ""),
  );
  const items = rubricEditor(question);
  const fill = (typed) => () => {
    scale.value = typed;
    scale.dispatchEvent(new Event("input"));
    scale.focus();
  };
  const common = COMMON.map((typed) => button(h("bdi", { dir: "ltr" }, typed), fill(typed)));
  const parts = {
    scale: h("fieldset.stack", {}, field(t("scale.label"), scale), h("div.row", {}, common)),
    rubric: h(
      "fieldset.stack",
      {},
      items.element,
      state.hasReader && h("div", {}, button(t("rubric.draft"), draft)),
    ),
  };
  let kind;

  function choose(chosen) {
    kind = chosen;
    for (const [name, part] of Object.entries(parts)) part.hidden = part.disabled = name !== kind;
  }
  choose(question.rubric.length || items.isDraft ? "rubric" : "scale");

  const choice = (name) =>
    h(
      "label.item",
      {},
      h("input", {
        type: "radio",
        name: "kind",
        checked: name === kind,
        onchange: () => choose(name),
      }),
      h("span", {}, h("strong", {}, t(name)), h("br"), h("span.quiet", {}, t(`${name}.help`))),
    );

  async function send(action, values, expects) {
    const reply = await act(action, question, values, { seen, expects });
    if (!reply) seen = question.revision; // she has been told, and may save again
    return reply;
  }

  const hadOpinions = question.opinionCount > 0;
  const spaced = (value) => value.trim().split(/\s+/).join(" ");
  const isReworded = () => [prompt, guide].some((one) => spaced(one.value) !== spaced(one.saved));
  const isRescaled = () => (kind === "scale" ? !hasScale || scale.isChanged() : items.isChanged());

  /** Opinions count only under the wording, the guide and the scale that they were given under. */
  const agreeToSetAside = (isChanged) =>
    !(isChanged && question.opinionCount) ||
    confirm(
      t("reader.aside.title"),
      h("p", {}, t("reader.aside", { n: question.opinionCount })),
      t("save"),
    );

  async function offerToRead() {
    if (!hadOpinions || question.opinionCount) return;
    if (state.hasReader) await read(question);
    else if (state.canSetReader) await setUpReader();
  }

  const saveGuide = async () =>
    !(prompt.isChanged() || guide.isChanged()) ||
    send("reading.set_guide", { text: guide.value, prompt: prompt.value });

  async function draft({ target }) {
    if (!(await agreeToSetAside(isReworded()))) return;
    const plan = (await saveGuide()) && (await question.ask("draft/plan").catch(complain));
    if (!plan || !(await agreeToSend(plan))) return;
    target.disabled = true;
    await question.ask("draft").then(items.add, complain);
    target.disabled = false;
  }

  async function saveScheme(renamed, carry) {
    if (kind === "scale" && question.isSet && !isRescaled()) return true; // as typed, it is rounded
    const [action, values] =
      kind === "scale"
        ? ["scheme.set_scale", { text: scale.value }]
        : ["scheme.set_rubric", { items: items.pairs(), renamed }];
    try {
      return await send(action, { ...values, carry }, ["carry_needed"]);
    } catch (refusal) {
      const chosen = await askCarry(refusal);
      return chosen && saveScheme(renamed, chosen);
    }
  }

  async function save() {
    const lost = question.rubric.filter(({ name }) => kind === "scale" || !items.keeps(name));
    const warning = h("p", {}, t("rubric.lose", { names: listed(lost.map(({ name }) => name)) }));
    const hasWork = question.marks.size > 0 || state.hasEarlier;
    if (lost.length && hasWork && !(await confirm(t("rubric.lose.title"), warning, t("remove"))))
      return;
    const renamed = {};
    for (const [old, now] of kind === "rubric" ? items.retyped() : []) {
      const isSame = !hasWork || (await askSame(old, now));
      if (isSame === undefined) return;
      if (isSame) renamed[old] = now;
    }
    if (!(await agreeToSetAside(isReworded() || isRescaled()))) return;
    // With every item replaced, she has just been told that the answers come back.
    const isAnew =
      kind === "rubric" &&
      items.retyped().length > 0 &&
      !Object.keys(renamed).length &&
      !items.pairs().some(([name]) => question.rubric.some((old) => old.name === name)) &&
      [...question.marks.values()].every((mark) => mark.rubric);
    if (!(await saveGuide()) || !(await saveScheme(renamed, isAnew ? "again" : undefined))) return;
    for (const part of [prompt, guide, scale, items]) part.forget();
    await offerToRead();
    const next = state.questions.find((one) => one.isCounted && !one.isSet);
    const address = state.questions.length > 1 || state.hasReader ? "#" : "#mark";
    location.hash = next && next !== question && !wasSet ? next.link("scoring") : address;
  }

  const element = form(
    "form.panel.stack.narrow",
    save,
    field(t("prompt"), prompt),
    field(t(state.hasReader || state.canSetReader ? "guide.label.reader" : "guide.label"), guide),
    h("h2", { id: "scoring-title" }, t("scoring.title")),
    top > 0 && inLms(top),
    h(
      "div.stack.items",
      { role: "radiogroup", "aria-labelledby": "scoring-title" },
      choice("scale"),
      choice("rubric"),
    ),
    parts.scale,
    parts.rubric,
    question.marks.size > 0 && question.rubric.length > 0 && h("p.quiet", {}, t("rubric.change")),
    h("div", {}, h("button.primary", { id: "save-scoring" }, t("save"))),
  );
  return { element };
}

function inLms(top) {
  const element = h("p", { id: "lms-maximum" }, t("scoring.lms", { top }));
  about().then(({ from }) => from && element.append(" ", t("scoring.lms.sent")));
  return element;
}

/** Each line remembers the item that it began as, so that a new name can be a renaming. */
function rubricEditor(question) {
  const key = `rubric ${question.key}`;
  const saved = question.rubric.map(({ name, points }) => ({ was: name, name, points }));
  const blank = () => ({ name: "", points: 1 });
  let lines = draftOf(key) ?? (saved.length ? structuredClone(saved) : [blank(), blank(), blank()]);
  const list = h("div.stack");
  const named = () => lines.filter(({ name }) => name.trim());
  const isChanged = () => JSON.stringify(named()) !== JSON.stringify(saved);
  const keep = () => keepDraft(key, isChanged() ? lines : null);

  function change(changed) {
    lines = changed;
    keep();
    redraw(list, lines.map(row));
  }

  function row(line) {
    const name = box("input", { maxlength: 200 }, line.name);
    const points = h("input.points", {
      type: "number",
      min: 0,
      step: "any",
      required: true,
      value: line.points,
    });
    const oninput = () => {
      Object.assign(line, { name: name.value, points: points.valueAsNumber });
      keep();
    };
    const remove = button(
      t("remove"),
      () => change(lines.filter((other) => other !== line)),
      "button.plain",
    );
    return h(
      "div.row.fields",
      { oninput },
      field(t("item"), name, "label.field.grow"),
      field(t("points.title"), points),
      remove,
    );
  }

  function addBlank() {
    change([...lines, blank()]);
    list.lastChild.querySelector("input").focus();
  }

  redraw(list, lines.map(row));
  return {
    element: [list, h("div", {}, button(t("addItem"), addBlank))],
    isChanged,
    isDraft: Boolean(draftOf(key)),
    add: (pairs) => change([...named(), ...pairs.map(([name, points]) => ({ name, points }))]),
    keeps: (item) => named().some(({ was, name }) => item === (was ?? name.trim())),
    forget: () => keepDraft(key, null),
    pairs: () => named().map(({ name, points }) => [name.trim(), points]),
    retyped: () =>
      named()
        .filter(({ was, name }) => was && was !== name.trim())
        .map(({ was, name }) => [was, name.trim()]),
  };
}

/** Resolves to whether what she typed over an item's name is the same item, if she says. */
function askSame(old, now) {
  const names = { old: isolated(old), now: isolated(now) };
  const option = (value, name) => ({
    value,
    id: `item-${name}`,
    label: t(`retyped.${name}`),
    detail: t(`retyped.${name}.help`, names),
  });
  return ask(t("retyped", names), [], [option(true, "same"), option(false, "other")]);
}

/** Resolves to how the marks are to be carried over to a new scale, if she chooses. */
function askCarry({ words, fields }) {
  const becomes = fields.proportion.map(([old, now]) =>
    t("carry.becomes", { old: number(old), now: number(now) }),
  );
  const option = (value, detail) => ({
    value,
    detail,
    id: `carry-${value}`,
    label: t(`carry.${value}`),
  });
  return ask(t("carry.title"), said(words), [
    option("proportion", listed(becomes)),
    fields.same && option("same", t("carry.same.help")),
    option("again", t("carry.again.help")),
  ]);
}
