// The card on which one task of the queue is done: an answer, or alike answers together.

import { commentBox } from "./answer.js";
import { button, checkbox, field, h, inline, keyed, redraw, text, ticked } from "./dom.js";
import { draftTicks } from "./drafts.js";
import { patience } from "./keys.js";
import { chip, groupName, opinion, reading, verdict } from "./parts.js";
import { picker } from "./picker.js";
import { scorer } from "./scorer.js";
import { act } from "./state.js";
import { t } from "./words.js";

/**
 * `alike` has the answers to mark with this one, and their differing words. `onDone` gets the
 * answers that she unticked, or null if the work had changed elsewhere. `restore`, on what is
 * returned, brings back her words and ticks, for when the step is undone.
 */
export function card(question, task, alike, { onDone, rest }) {
  const seen = question.revision;
  async function send(action, values) {
    const reply = await act(action, question, values, { seen });
    if (reply || question.revision !== seen) onDone(reply && (values.refused ?? []));
    return reply;
  }
  const kind = { changed_member: member, unjudged: items, conflict }[task.why] ?? marking;
  return kind(question, task, { alike, send, rest });
}

/** What is known of the answer, unless the task is blind. */
function evidence(question, { index, blind, reasons, former }) {
  if (blind) return question.marks.has(index) && verdict(question, index);
  const before = former != null && h("p.notice", {}, t("task.former", { score: former }));
  return [verdict(question, index, reasons), before, opinion(question, index)];
}

function marking(question, task, { alike, send, rest }) {
  const { index, blind } = task;
  const open = new Set(task.exceptions ?? task.equals);
  const own = question.marks.has(index)
    ? [index]
    : question.equals(index).filter((other) => open.has(other) && !question.marks.has(other));
  const listed = alike ? alike.indexes : own;
  const chosen = alike
    ? draftTicks(question, listed, question.answers[index].key)
    : new Set(listed);
  const comment = commentBox(question, index, "comment", enter, rest, Boolean(alike));
  const share = checkbox(false, { id: "share", onchange: count });
  const [reach, label] = [h("p.reach", { id: "reach" }), h("span")];
  const shown = !blind || question.marks.has(index) ? question.scoreOf(index) : null;

  async function save(mark) {
    const indexes = listed.filter((one) => chosen.has(one));
    if (!indexes.length) return;
    const refused = listed.filter((one) => !chosen.has(one));
    const isShared = alike || share.checked;
    const words = comment.isChanged() ? comment.value : null;
    const reply = isShared
      ? await send("marks.give_many", { indexes, ...mark, feedback: words ?? "", refused })
      : await send("marks.give", { index, ...mark, comment: words });
    if (reply) for (const draft of [comment, chosen]) draft.forget?.();
  }

  function enter() {
    if (control.isTouched()) control.press("Enter");
    else rest();
  }

  function count() {
    const n = chosen.size;
    redraw(reach, alike ? t("together.reach", { n }) : n > 1 && t("copies", { n }));
    const forOne = n > 1 ? t("comment.among", { n }) : t("comment");
    redraw(label, alike || share.checked ? t("feedback.for", { n }) : forOne);
  }

  const control = scorer(question, { shown, save });
  const wishes = { id: "alike", isBlind: blind, spans: new Map(alike?.spans), onChange: count };
  count();
  return {
    content: [
      alike
        ? picker(question, listed, chosen, wishes)
        : reading(question, index, blind, { id: "current" }),
      reach,
      !alike && evidence(question, task),
      control.element,
      field(keyed(label, "F"), comment),
      !alike &&
        task.why !== "spot_check" &&
        own.length > 1 &&
        ticked(share, t("share", { n: own.length })),
    ],
    isSeen: control.isSeen,
    restore: () => [comment, chosen].forEach((draft) => draft.keep?.()),
    press: (key) => (key === "f" ? !comment.focus() : control.press(key)),
  };
}

/** An answer that was marked before the rubric had these items. */
function items(question, task, { send }) {
  const judged = (met) => Object.fromEntries(task.items.map((item) => [item, met.includes(item)]));
  const control = scorer(question, {
    items: task.items,
    save: ({ rubric }) =>
      send("marks.judge_items", { indexes: [task.index], items: judged(rubric) }),
  });
  return {
    ...control,
    content: [
      reading(question, task.index, true, { id: "current" }),
      h("p.notice", {}, t("task.items", { n: task.items.length })),
      control.element,
    ],
  };
}

/** A member of a kept group whose score has changed since it got the group's feedback. */
function member(question, task, { send }) {
  const [group] = task.groups;
  const answer = (action) => () => send(action, { id: group.id, indexes: [task.index] });
  return choice(
    question,
    task,
    [
      verdict(question, task.index, []),
      h("p.notice", {}, t("task.member"), " ", groupName(group)),
      text(group.feedback, "p.answer.feedback"),
    ],
    [
      [t("member.keep"), answer("groups.accept")],
      [t("member.remove"), answer("groups.refuse")],
    ],
  );
}

/** Equal answers with different marks. It is asked once, for all of them. */
function conflict(question, task, { send }) {
  const equals = question.equals(task.index);
  const marked = task.rivals.filter((index) => question.marks.has(index));
  const judgement = ({ score, rubric }) => (rubric ? { rubric } : { score });
  const kinds = new Map(marked.map((i) => [JSON.stringify(judgement(question.marks.get(i))), i]));
  const forAll = (index) => {
    const mark = question.marks.get(index);
    const met = mark.rubric?.map((item) => [" · ", inline(question.label(item))]);
    return [
      [t("conflict.all"), " ", chip(question, { ...mark, source: "teacher" }), met],
      () => send("marks.give_many", { indexes: marked, ...judgement(mark) }),
    ];
  };
  const keep = () => send("marks.keep_differing", { index: task.index });
  return choice(question, task, h("p.notice", {}, t("task.conflict", { n: equals.length })), [
    ...[...kinds.values()].map(forAll),
    [t("conflict.keep", { score: question.marks.get(task.index)?.score ?? "" }), keep],
  ]);
}

function choice(question, task, content, options) {
  const row = h("div.row.scorer");
  const isSeen = patience(row, () => {});
  row.append(...options.map(([label, choose]) => button(label, () => isSeen() && choose())));
  const answer = reading(question, task.index, true, { id: "current" });
  return { content: [answer, content, row], isSeen, press: () => false };
}
