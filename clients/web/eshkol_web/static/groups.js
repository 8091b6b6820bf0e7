// Dialogs that act on several answers. Each shows every one of them before anything is saved.

import { confirm, dialog } from "./dialog.js";
import { button, field, form, h, plain, redraw, select, text } from "./dom.js";
import { draftBox, draftTicks } from "./drafts.js";
import { groupName } from "./parts.js";
import { picker } from "./picker.js";
import { scorer } from "./scorer.js";
import { act } from "./state.js";
import { isolated, t } from "./words.js";

/**
 * Keep the ticked answers as a group, and give them one mark if `isMarking`.
 * `place` names where it was opened, so that what is typed there is found again.
 */
export async function keepDialog(question, indexes, { place, name = "", isMarking, onSaved }) {
  const shown = dialog(t(isMarking ? "group.mark" : "group.keep"));
  const seen = question.revision;
  const spans = await question.ask("differences", { indexes }).catch(() => []);
  const chosen = draftTicks(question, indexes, `group ${place}`);
  const drafted = (part, tag, saved) =>
    draftBox(tag, { id: `group-${part}` }, `group ${part} ${place}`, saved, seen);
  const [title, feedback] = [drafted("name", "input", name), drafted("feedback", "textarea", "")];
  const reach = h("p.reach", { id: "group-reach", "aria-live": "polite" });
  function count() {
    const marked = isMarking ? [...chosen].filter((index) => question.marks.has(index)).length : 0;
    redraw(
      reach,
      t(isMarking ? "together.reach" : "reach.group", { n: chosen.size }),
      marked > 0 && [" ", h("span.warning", {}, t("together.replaces", { n: marked }))],
    );
  }

  async function save(action, mark) {
    const values = {
      ...mark,
      indexes: indexes.filter((index) => chosen.has(index)),
      refused: indexes.filter((index) => !chosen.has(index)),
      name: isMarking && !feedback.value.trim() && !title.isChanged() ? "" : title.value,
      feedback: feedback.value,
    };
    if (!(await act(action, question, values, { seen }))) return;
    for (const part of [title, feedback, chosen]) part.forget();
    onSaved?.();
    shown.close();
    if (isMarking) await askOfGroups(question, values.indexes);
  }

  const control = isMarking && scorer(question, { save: (mark) => save("marks.give_many", mark) });
  count();
  redraw(
    shown.body,
    h("p.quiet", {}, t("group.untick")),
    picker(question, indexes, chosen, { id: "member", spans: new Map(spans), onChange: count }),
    form(
      "form.stack",
      () => (control ? shown.focus() : save("groups.keep")),
      reach,
      field(t(isMarking ? "feedback.optional" : "feedback"), feedback),
      field(t("group.name"), title),
      !control && h("div", {}, h("button.primary", { id: "keep" }, t("save"))),
    ),
    control && control.element,
  );
  shown.press = (key) => control && control.press(key);
}

/** Where new marks on these answers may have made a group's feedback false, ask at once. */
export async function askOfGroups(question, marked) {
  for (const group of (await question.grading.fresh())?.kept ?? []) {
    const indexes = group.changed.filter((index) => marked.includes(index));
    if (!indexes.length || !plain(group.feedback)) continue;
    await new Promise((resume) => {
      const { body, close } = dialog(t("group.changed", { n: indexes.length }), resume);
      const choice = (label, action, id) =>
        button(t(label), () => choose(action), "button", { id });
      const choose = (action) => act(action, question, { id: group.id, indexes }).then(close);
      redraw(
        body,
        text(group.feedback, "p.answer.feedback"),
        h(
          "div.row",
          {},
          choice("member.keep", "groups.accept", "still-fits"),
          choice("member.remove", "groups.refuse", "fits-no-more"),
        ),
      );
    });
  }
}

/** Resolves to the kept group that she chooses, once she has seen its feedback. */
export function chooseGroup(title, groups, help) {
  const label = (group) => (plain(group.name) ? isolated(plain(group.name)) : groupName(group));
  const list = select(
    groups.map((group, place) => [place, label(group)]),
    0,
    { id: "target-group" },
  );
  const preview = h("div");
  const show = () => {
    const { feedback } = groups[list.value];
    redraw(
      preview,
      plain(feedback) ? text(feedback, "p.answer.feedback") : h("p.quiet", {}, t("feedback.none")),
    );
  };
  list.addEventListener("change", show);
  show();
  const content = [field(t("group.title"), list), h("p", {}, help), preview];
  return confirm(title, content, title).then((isAgreed) => isAgreed && groups[list.value]);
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
