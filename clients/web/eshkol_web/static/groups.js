// Dialogs that act on several answers. Each shows every one of them before anything is saved.

import { choose, confirm, dialog } from "./dialog.js";
import { button, field, form, h, plain, redraw, select, text } from "./dom.js";
import { draftBox, draftTicks, keyFor } from "./drafts.js";
import { said } from "./messages.js";
import { answerText, groupName } from "./parts.js";
import { picker } from "./picker.js";
import { scorer } from "./scorer.js";
import { sight } from "./sight.js";
import { act } from "./state.js";
import { isolated, t } from "./words.js";

/** As `act`, but asks what students get who already have another group's feedback. */
export async function giveFeedback(action, question, values, { seen }) {
  try {
    return await act(action, question, values, { seen, expects: ["two_groups"] });
  } catch (refusal) {
    if (refusal.code !== "two_groups") throw refusal;
    const option = (value) => ({
      value,
      id: `overlap-${value}`,
      label: t(`overlap.${value}`),
      detail: t(`overlap.${value}.help`),
    });
    const overlap = await choose(t("overlap"), said(refusal.words), ["new", "both"].map(option));
    return overlap ? act(action, question, { ...values, overlap }, { seen }) : null;
  }
}

export const groupLabel = (group) =>
  plain(group.name) ? isolated(plain(group.name)) : groupName(group);

export const feedbackOf = ({ feedback }) =>
  plain(feedback) ? text(feedback, "p.answer.feedback") : h("p.quiet", {}, t("feedback.none"));

/** A list of kept groups, with the feedback of the one that is chosen. */
function groupChooser(groups, help) {
  const list = select(
    groups.map((group, place) => [place, groupLabel(group)]),
    0,
    { id: "target-group" },
  );
  const preview = h("div");
  const chosen = () => groups[list.value];
  const show = () => redraw(preview, feedbackOf(chosen()));
  list.addEventListener("change", show);
  show();
  return { content: [field(t("group.title"), list), help, preview], preview, chosen };
}

/**
 * Shows the answers to untick, and then, by `purpose`: "keep" keeps the rest as a group, "mark"
 * gives them one mark, and "add" adds them to a kept group.
 */
export async function keepDialog(question, indexes, { purpose, name = "", onSaved }) {
  const shown = dialog(t(`group.${purpose}`));
  const [seen, groups, isMarking] = [question.revision, question.grades?.kept, purpose === "mark"];
  const spans = await question.ask("differences", { indexes }).catch(() => []);
  const chosen = draftTicks(question, indexes, purpose);
  const key = `${purpose} ${keyFor(question, indexes)}`;
  const drafted = (part, tag, saved) =>
    draftBox(tag, { id: `group-${part}` }, `${part} ${key}`, saved, seen);
  const [title, feedback] = [drafted("name", "input", name), drafted("feedback", "textarea", "")];
  const reach = h("p.reach", { id: "group-reach", "aria-live": "polite" });
  const target = purpose === "add" && groupChooser(groups, reach);
  const wishes = { id: "member", spans: new Map(spans), onChange: count, groups };
  const answers = picker(question, indexes, chosen, wishes);
  const reads = [answers, target ? target.preview : feedback.isChanged() && feedback].filter(Boolean);

  function count() {
    const marked = isMarking ? [...chosen].filter((index) => question.marks.has(index)).length : 0;
    const words = { mark: "together.reach", keep: "reach.group", add: "group.add.help" }[purpose];
    redraw(
      reach,
      t(words, { n: chosen.size }),
      marked > 0 && [" ", h("span.warning", {}, t("together.replaces", { n: marked }))],
    );
  }

  async function save(action, mark) {
    const members = indexes.filter((index) => chosen.has(index));
    const sent = feedback.value;
    const values = target
      ? { id: target.chosen().id }
      : {
          ...mark,
          refused: indexes.filter((index) => !chosen.has(index)),
          name: isMarking && !sent.trim() && !title.isChanged() ? "" : title.value,
          feedback: sent,
        };
    if (!(await giveFeedback(action, question, { indexes: members, ...values }, { seen }))) return;
    feedback.forget(sent);
    for (const part of [title, chosen]) part.forget();
    onSaved?.();
    shown.close();
    if (isMarking) await askOfGroups(question, members);
  }

  const control =
    isMarking && scorer(question, { reads, save: (mark) => save("marks.give_many", mark) });
  const words = form(
    "form.stack",
    () => (control ? shown.focus() : save(target ? "groups.accept" : "groups.keep")),
    target
      ? target.content
      : [
          reach,
          field(t(isMarking ? "feedback.optional" : "feedback"), feedback),
          field(t("group.name"), title),
        ],
    !control && h("div", {}, h("button.primary", { id: "keep" }, t("save"))),
  );
  if (!control) holdEnter(words, sight(reads));
  count();
  redraw(shown.body, h("p.quiet", {}, t("group.untick")), answers, words, control?.element);
  shown.press = (key) => control && control.press(key);
}

/** No key sends the form until `isRead`. */
function holdEnter(element, isRead) {
  function hold(event) {
    const isNewLine = event.target.matches("textarea") && !event.ctrlKey && !event.metaKey;
    if (event.key !== "Enter" || isNewLine || (!event.repeat && isRead())) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  element.addEventListener("keydown", hold, true);
}

/** Where new marks on these answers may have made a group's feedback false, ask at once. */
export async function askOfGroups(question, marked) {
  for (const group of (await question.grading.fresh())?.kept ?? []) {
    const indexes = group.changed.filter((index) => marked.includes(index));
    if (!indexes.length || !plain(group.feedback)) continue;
    const wordings = new Map(indexes.map((index) => [question.answers[index].twin, index]));
    const line = (index) => h("li.sample", {}, answerText(question, index));
    const action = await choose(
      t("group.changed", { n: indexes.length }),
      [h("ul.list", {}, [...wordings.values()].map(line)), feedbackOf(group)],
      [
        { value: "groups.accept", label: t("member.keep"), id: "still-fits" },
        { value: "groups.refuse", label: t("member.remove"), id: "fits-no-more" },
      ],
    );
    if (action) await act(action, question, { id: group.id, indexes });
  }
}

/** Resolves to the kept group that she chooses, once she has seen its feedback. */
export async function chooseGroup(title, groups, help) {
  const { content, chosen } = groupChooser(groups, h("p", {}, help));
  return (await confirm(title, content, title)) && chosen();
}

export async function moveTo(question, indexes, groups, seen) {
  const group = await chooseGroup(
    t("group.move"),
    groups,
    t("group.move.help", { n: indexes.length }),
  );
  return group && act("groups.move", question, { id: group.id, indexes }, { seen });
}

/** Buttons that act on the ticked answers, and are off while there are none. */
export function forTicked(chosen, actions) {
  const buttons = actions
    .filter(Boolean)
    .map(([id, label, use]) => button(label, () => use([...chosen]), "button", { id }));
  const count = h("span.quiet");
  function update() {
    for (const one of buttons) one.disabled = !chosen.size;
    redraw(count, chosen.size > 0 && t("ticked", { n: chosen.size }));
  }
  update();
  return { element: h("div.row.for-ticked", {}, buttons, count), update };
}
