// One answer in a dialog: its score and the reason for it, a comment, and what the student reads.

import { confirm, dialog } from "./dialog.js";
import { button, checkbox, field, h, keyed, redraw, text, ticked, plain } from "./dom.js";
import { draftBox, keyFor } from "./drafts.js";
import { askOfGroups, giveFeedback } from "./groups.js";
import { said } from "./messages.js";
import { opinion, questionName, reading, verdict, working } from "./parts.js";
import { precedents } from "./reason.js";
import { scorer } from "./scorer.js";
import { act, state } from "./state.js";
import { t } from "./words.js";

/**
 * The box for one student's comment, or for feedback to several. Enter calls `onEnter`, and
 * Shift+Enter starts a line.
 */
export function commentBox(question, indexes, id, onEnter, onEscape) {
  const key = `comment ${keyFor(question, indexes)}`;
  const saved = (indexes.length === 1 && question.comments.get(indexes[0])) || "";
  const box = draftBox("textarea", { id, rows: 1 }, key, saved, question.revision);
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (!event.repeat) (event.key === "Enter" ? onEnter : onEscape)();
  });
  return box;
}

/**
 * What is opened from a student's own page is changed for that student `alone`. Anywhere else no
 * name shows, so it is changed for the whole `line` of equal answers.
 */
export async function showAnswer(question, index, { alone = false, line } = {}) {
  const shown = dialog(state.questions.length > 1 ? questionName(question) : t("answer"));
  redraw(shown.body, working());
  await question.load();
  if (question.isSet) await question.grading.fresh();
  const isAlike = (other) => question.scoreOf(other)?.score === question.scoreOf(index)?.score;
  line ??= alone ? [index] : question.equals(index).filter(isAlike);
  await draw(shown, question, index, { alone, line });
}

async function draw(shown, question, index, { alone, line }) {
  const seen = question.revision;
  const others = (await question.ask("followers", { index })).length;
  const why = question.grades ? await question.ask("reason", { index }) : null;
  const isShared = others > 0;
  const graded = question.grades?.answers[index];
  const isOwn = alone || graded?.isReleased || question.marks.get(index)?.alone;
  const isLine = line.length > 1;
  const forAll = checkbox(isLine || (isShared && !isOwn), { id: "for-equals", disabled: isLine });
  const comment = commentBox(question, line, "dialog-comment", enter, shown.focus);
  const answer = reading(question, index, !question.scoreOf(index));
  const found = question.scoreOf(index);

  const saveWords = (words) =>
    isLine
      ? giveFeedback("groups.keep", question, { indexes: line, feedback: words }, { seen })
      : act("feedback.comment", question, { index, text: words }, { seen });

  /** Does the action, if there is one, and saves her words unless it has. */
  async function send(action, values) {
    const words = comment.value;
    const isLeft = comment.isChanged() && values?.comment == null;
    const isDone = !action || (await act(action, question, values, { seen }));
    if (isDone && (!isLeft || (await saveWords(words)))) {
      comment.forget(words);
      shown.close();
      return askOfGroups(question, question.equals(index));
    }
    if (question.revision === seen) return;
    await question.grading.fresh();
    await draw(shown, question, index, { alone, line }); // with what has been saved
  }

  const control = scorer(question, {
    shown: found,
    reads: [answer, comment.isChanged() && comment],
    save: (mark) =>
      isLine && !isShared
        ? send("marks.give_many", { indexes: line, ...mark })
        : send("marks.give", {
            index,
            ...mark,
            alone: isShared ? !forAll.checked : alone || null,
            comment: comment.isChanged() && !isLine ? comment.value : null,
          }),
  });

  /** A comment by itself must not turn a prediction into a mark. */
  function enter() {
    if (control.isTouched()) control.press("Enter");
    else if (comment.isChanged()) send();
    else shown.focus();
  }

  async function withdraw() {
    if (await confirm(t("withdraw"), h("p", {}, t("withdraw.help")), t("withdraw")))
      send("marks.withdraw", { index });
  }

  const feedback = graded && question.grades.feedback[graded.feedback];
  const label = isLine ? t("feedback.for", { n: line.length }) : t("comment");
  const saveButton = button(t(isLine ? "feedback.save" : "comment.save"), enter, "button", {
    id: "save-comment",
  });
  redraw(
    shown.body,
    answer,
    h(
      "div.row",
      {},
      verdict(question, index),
      question.marks.has(index) && button(t("withdraw"), withdraw, "button.plain"),
    ),
    opinion(question, index),
    isShared && ticked(forAll, t("forEquals", { n: others })),
    isLine && h("p.quiet", {}, t("copies", { n: line.length }), ". ", t("copies.one")),
    control.element,
    h(
      "div.row.fields",
      {},
      field(keyed(label, "F"), comment, "label.field.grow"),
      saveButton,
    ),
    h("hr"),
    h("h3", {}, t("feedback.read")),
    found && plain(feedback ?? "")
      ? text(feedback, "p.answer.feedback")
      : h("p.quiet", {}, t("feedback.none")),
    found && why && found.source !== "teacher" && [h("hr"), said(why.words, "p.quiet"), precedents(question, why)],
  );
  shown.focus();
  shown.press = (key) => {
    if (key === "Enter" && comment.isChanged()) enter();
    else if (key === "f") comment.focus();
    else return control.press(key);
    return true;
  };
}
