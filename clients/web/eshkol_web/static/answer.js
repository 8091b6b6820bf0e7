// One answer in a dialog: its score and the reason for it, a comment, and what the student reads.

import { confirm, dialog } from "./dialog.js";
import { button, checkbox, field, h, keyed, redraw, text, ticked, plain } from "./dom.js";
import { draftBox } from "./drafts.js";
import { askOfGroups } from "./groups.js";
import { basis, opinion, questionName, reading, verdict } from "./parts.js";
import { scorer } from "./scorer.js";
import { act, state } from "./state.js";
import { t } from "./words.js";

/**
 * The box for one student's comment. Enter calls `onEnter`, and Shift+Enter starts a line.
 * A box that `isShared` has a draft of its own, so that words for one never pass to several.
 */
export function commentBox(question, index, id, onEnter, onEscape, isShared = false) {
  const key = `${isShared ? "shared" : "comment"} ${question.answers[index].key}`;
  const saved = (!isShared && question.comments.get(index)) || "";
  const box = draftBox("textarea", { id, rows: 1 }, key, saved, question.revision);
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (!event.repeat) (event.key === "Enter" ? onEnter : onEscape)();
  });
  return box;
}

/** What is opened from a student's own page is changed for that student `alone`. */
export async function showAnswer(question, index, { alone = false } = {}) {
  const shown = dialog(state.questions.length > 1 ? questionName(question) : t("answer"));
  redraw(shown.body, h("p.quiet", {}, t("working")));
  await question.load();
  if (question.isSet) await question.grading.fresh();
  await draw(shown, question, index, alone);
}

async function draw(shown, question, index, alone) {
  const seen = question.revision;
  const others = (await question.ask("followers", { index })).length;
  const isShared = others > 0;
  const graded = question.grades?.answers[index];
  const isOwn = alone || graded?.isReleased || question.marks.get(index)?.alone;
  const forAll = checkbox(isShared && !isOwn, { id: "for-equals" });
  const comment = commentBox(question, index, "dialog-comment", enter, shown.focus);
  const found = question.scoreOf(index);

  async function send(action, values) {
    if (await act(action, question, { index, ...values }, { seen })) {
      comment.forget();
      shown.close();
      return askOfGroups(question, question.equals(index));
    }
    if (question.revision === seen) return;
    await question.grading.fresh();
    await draw(shown, question, index, alone); // with what was saved elsewhere
  }

  const saveComment = () => send("feedback.comment", { text: comment.value });
  const control = scorer(question, {
    shown: found,
    save: (mark) =>
      send("marks.give", {
        ...mark,
        alone: isShared ? !forAll.checked : alone || null,
        comment: comment.isChanged() ? comment.value : null,
      }),
  });

  /** A comment by itself must not turn a prediction into a mark. */
  function enter() {
    if (control.isTouched()) control.press("Enter");
    else if (comment.isChanged()) saveComment();
    else shown.focus();
  }

  async function withdraw() {
    if (await confirm(t("withdraw"), h("p", {}, t("withdraw.help")), t("withdraw")))
      send("marks.withdraw");
  }

  const feedback = graded && question.grades.feedback[graded.feedback];
  const saveButton = button(t("comment.save"), enter, "button", { id: "save-comment" });
  redraw(
    shown.body,
    reading(question, index, !found),
    h(
      "div.row",
      {},
      verdict(question, index),
      question.marks.has(index) && button(t("withdraw"), withdraw, "button.plain"),
    ),
    opinion(question, index),
    isShared && ticked(forAll, t("forEquals", { n: others })),
    control.element,
    h(
      "div.row.fields",
      {},
      field(keyed(t("comment"), "F"), comment, "label.field.grow"),
      saveButton,
    ),
    h("hr"),
    h("h3", {}, t("feedback.read")),
    found && plain(feedback ?? "")
      ? text(feedback, "p.answer.feedback")
      : h("p.quiet", {}, t("feedback.none")),
    found && graded && basis(question, index, "dialog"),
  );
  shown.focus();
  shown.press = (key) => {
    if (key === "Enter" && comment.isChanged()) enter();
    else if (key === "f") comment.focus();
    else return control.press(key);
    return true;
  };
}
