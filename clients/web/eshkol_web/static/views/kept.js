// A kept group: a list of answers that only the teacher changes, with its name and feedback.

import { choose, confirm } from "../dialog.js";
import { button, field, form, h, plain, redraw } from "../dom.js";
import { draftBox } from "../drafts.js";
import { chooseGroup, feedbackOf, forTicked, giveFeedback, moveTo } from "../groups.js";
import { complain } from "../messages.js";
import { groupName } from "../parts.js";
import { picker } from "../picker.js";
import { t } from "../words.js";

/** Text boxes, by label, that one action saves. It says whether what they hold is saved. */
export function savingForm(question, labelled, action, values) {
  const boxes = Object.values(labelled);
  const save = h("button", { id: `${boxes[0].id}-save` });
  const [elsewhere, unsaved] = [h("div"), h("p.warning")];
  function compare() {
    const isDraft = boxes.some((box) => box.isChanged());
    save.classList.toggle("primary", isDraft);
    redraw(save, t(!isDraft && boxes.some((box) => box.value) ? "isSaved" : "save"));
    redraw(unsaved, isDraft && t("notYetSaved"));
    const overtaken = boxes.filter((box) => box.isChanged() && box.isOvertaken);
    redraw(
      elsewhere,
      overtaken.map((box) =>
        h("p.notice", {}, t("savedElsewhere"), " ", h("q", { dir: "auto" }, box.saved)),
      ),
    );
  }
  async function submit() {
    const seen = Math.min(...boxes.map((box) => box.seen));
    const sent = boxes.map((box) => box.value);
    if (await giveFeedback(action, question, values(), { seen }))
      return boxes.forEach((box, place) => box.forget(sent[place]));
    // She has been told of the other text, and may now save over it.
    for (const box of boxes) Object.assign(box, { seen: question.revision }).keep();
  }
  const fields = Object.entries(labelled).map(([label, box]) =>
    field(label, box, `label.field.${box.rows ? "wide" : "grow"}`),
  );
  const element = form(
    "form.stack",
    submit,
    elsewhere,
    h("div.row.fields", {}, fields, save),
    unsaved,
  );
  element.addEventListener("input", compare);
  compare();
  return element;
}

export function keptGroup(question, group, ticks) {
  const id = `kept-${group.id}`;
  const seen = question.revision;
  const others = question.grades.kept.filter((other) => other !== group);
  const send = (action, values) =>
    giveFeedback(action, question, { id: group.id, ...values }, { seen });
  const drafted = (part, tag, attributes) =>
    draftBox(
      tag,
      { id: `${id}-${part}`, ...attributes },
      `${id} ${part}`,
      plain(group[part]),
      seen,
    );
  const [name, feedback] = [drafted("name", "input"), drafted("feedback", "textarea", { rows: 2 })];

  function list(kind, title, actions) {
    const indexes = group[kind];
    const kept = ticks.get(`${id} ${kind}`) ?? new Set();
    ticks.set(`${id} ${kind}`, kept);
    const lines = picker(question, indexes, kept, {
      id: `${id}-${kind}`,
      opens: true,
      onChange: () => buttons.update(),
    });
    const buttons = forTicked(
      kept,
      actions.map((one) => one && [`${id}-${kind}-${one[0]}`, ...one.slice(1)]),
    );
    const attributes = { id: `${id}-${kind}-list`, open: kind === "changed" };
    return (
      indexes.length > 0 &&
      h(`details.${kind}`, attributes, h("summary", {}, title), lines, buttons.element)
    );
  }

  const accept = (label) => ["accept", label, (indexes) => send("groups.accept", { indexes })];
  const refuse = (label) => ["refuse", label, (indexes) => send("groups.refuse", { indexes })];
  const n = group.members.length;

  async function merge() {
    const into = await chooseGroup(t("group.merge"), others, t("group.merge.help", { n }));
    if (!into) return;
    const texts = await question.ask("merged", { id: group.id, into: into.id }).catch(complain);
    if (!texts) return;
    const option = (words, place) => ({
      value: words,
      id: `merged-${place}`,
      detail: feedbackOf({ feedback: words }),
    });
    const all = new Set([...group.members, ...into.members]).size;
    const words =
      texts.length > 1 ? await choose(t("group.merged", { n: all }), [], texts.map(option)) : texts[0];
    if (words !== undefined) send("groups.merge", { into: into.id, feedback: plain(words) });
  }

  async function discard() {
    if (
      await confirm(
        t("group.discard"),
        h("p", {}, t("group.discard.help", { n })),
        t("group.discard"),
      )
    )
      send("groups.discard");
  }

  return h(
    "article.panel.group.kept.stack",
    { "aria-labelledby": id },
    h(
      "header",
      {},
      h("h3", { id }, groupName(group)),
      others.length > 0 && button(t("group.merge"), merge, "button.plain", { id: `${id}-merge` }),
      button(t("group.discard"), discard, "button.plain", { id: `${id}-discard` }),
    ),
    !n && h("p.reach", {}, t("reach.nobody")),
    list("members", h("span.reach", {}, t("reach.group", { n })), [
      refuse(t("member.remove")),
      others.length > 0 && [
        "move",
        t("group.move"),
        (indexes) => moveTo(question, indexes, others, seen),
      ],
      ["split", t("group.split"), (indexes) => send("groups.split", { indexes })],
    ]),
    savingForm(
      question,
      { [t("feedback")]: feedback, [t("group.name")]: name },
      "groups.edit",
      () => ({
        id: group.id,
        name: name.value,
        feedback: feedback.value,
      }),
    ),
    list("changed", t("group.changed", { n: group.changed.length }), [
      accept(t("member.keep")),
      refuse(t("member.remove")),
    ]),
    list("proposed", t("group.proposed", { n: group.proposed.length }), [
      accept(t("proposed.accept")),
      refuse(t("proposed.refuse")),
    ]),
  );
}
