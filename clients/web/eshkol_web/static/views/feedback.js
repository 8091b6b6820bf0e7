// Feedback that several students share: by profile and rubric item, and by group.

import { button, follow, h, inline, panel, plain, text } from "../dom.js";
import { draftBox } from "../drafts.js";
import { keepDialog } from "../groups.js";
import { chip, groupName, link, sample, waiting } from "../parts.js";
import { t } from "../words.js";
import { keptGroup, savingForm } from "./kept.js";

const SHOWN_PROFILES = 6;

export function feedbackView(question) {
  const element = h("div.stack");
  const ticks = new Map(); // by list, so that they outlive a redrawing

  function update() {
    const grades = question.grading.get();
    element.setAttribute("aria-busy", !question.grading.isFresh);
    if (!question.grading.isFresh && element.childElementCount) return;
    follow(element, [grades, question.grading.error?.words], () => {
      if (!grades) return waiting(question.grading) || unmarked(question);
      return [
        waiting(question.grading),
        question.rubric.length > 0 && [bare(question, grades), byRubric(question, grades)],
        blanks(question, grades.blanks),
        grades.kept.length > 0 && h("h2", {}, t("kept")),
        grades.kept.map((group) => keptGroup(question, group, ticks)),
        h("h2", {}, t("suggested")),
        h("p.quiet", {}, t(grades.suggested.length ? "suggested.help" : "suggested.none")),
        h(
          "div.pair",
          {},
          grades.suggested.map((group) => suggested(question, group)),
        ),
        grades.strays.length > 0 && strays(question, grades.strays),
      ];
    });
  }

  return { element, update };
}

export const unmarked = (question) =>
  h(
    "div.panel.stack",
    {},
    h("p", {}, t("noMarks")),
    h("div", {}, link(t("go.mark"), question.link("mark"), "a.button.primary")),
  );

/** A mark that is only a score does not say which items were missed. */
function bare(question, { answers }) {
  const n = answers.filter(({ rubric }, index) => !rubric && !question.isBlank(index)).length;
  return n > 0 && h("p.notice", { id: "bare" }, t("items.bare", { n }));
}

function byRubric(question, { profiles, items }) {
  const names = (missed) =>
    missed.map((item) => h("span.tag.missed", {}, inline(question.label(item))));
  const title = (missed) =>
    missed.length % question.rubric.length
      ? [t("profile.misses"), names(missed)]
      : t(missed.length ? "profile.none" : "profile.all");
  const profile = (found) =>
    shared(question, found, {
      id: `profile-${question.rubric.map(({ name }) => Number(found.missed.includes(name))).join("")}`,
      title: title(found.missed),
      action: ["feedback.set_profile", { missed: found.missed }],
    });
  const item = (found, place) =>
    shared(question, found, {
      id: `item-${place}`,
      title: [t("item.missedBy"), names([found.name])],
      action: ["feedback.set_item", { item: found.name }],
    });
  const isShown = (found, place) => place < SHOWN_PROFILES || plain(found.feedback);
  const rare = profiles.filter((found, place) => !isShown(found, place));
  return [
    profiles.length > 0 && panel(
      t("profiles"),
      h("p.quiet", {}, t("profiles.feedback")),
      profiles.filter(isShown).map(profile),
      rare.length > 0 &&
        h(
          "details",
          { id: "rare" },
          h("summary", {}, t("profiles.rare", { n: rare.length })),
          rare.map(profile),
        ),
    ),
    panel(t("items"), h("p.quiet", {}, t("items.help")), items.map(item)),
  ];
}

const blanks = (question, found) =>
  (found.settled.length > 0 || found.feedback) &&
  h(
    "section.panel.stack",
    {},
    shared(question, found, {
      id: "blanks",
      title: t("blanks"),
      action: ["feedback.set_blank", {}],
    }),
  );

/** Feedback that follows each student's own result. */
function shared(question, { feedback, settled, likely }, { id, title, action: [action, values] }) {
  const key = `${question.key} ${JSON.stringify(values)}`;
  const box = draftBox("textarea", { id, rows: 1 }, key, plain(feedback), question.revision);
  const reach = [
    t("reach.rubric", { n: settled.length + likely.length }),
    likely.length > 0 && t("reach.likely", { n: likely.length }),
  ];
  const readers = [...settled, ...likely];
  const list = h("ul.list");
  const fill = () =>
    list.replaceChildren(...readers.slice(0, 200).map((index) => sample(question, index, id)));
  return h(
    "div.stack.shared",
    {},
    h("h3.row", {}, title),
    h(
      "details",
      { id: `${id}-readers`, ontoggle: fill },
      h("summary.reach", {}, reach.filter(Boolean).join(" ")),
      list,
    ),
    savingForm(question, { [t("feedback")]: box }, action, () => ({ ...values, text: box.value })),
  );
}

function suggested(question, group) {
  const id = `suggested-${group.label}`;
  const open = (purpose) => () =>
    keepDialog(question, group.members, { purpose, name: plain(group.name) });
  const score = { score: group.score, source: group.isPredicted ? "predicted" : "teacher" };
  return h(
    "article.panel.group.suggested.stack",
    { "aria-labelledby": id },
    h(
      "header",
      {},
      group.score === null ? h("span.tag", {}, t("mixed")) : chip(question, score),
      h("h3", { id }, groupName(group)),
      h("span.quiet", {}, t("students", { n: group.members.length })),
    ),
    group.phrases.length > 0 &&
      h(
        "ul.phrases",
        {},
        group.phrases.map((phrase) => text(phrase, "li.tag")),
      ),
    h(
      "ul.samples",
      {},
      group.typical.map((index) => sample(question, index, id)),
    ),
    h(
      "div.row",
      {},
      button(t("suggested.keep"), open("keep"), "button", { id: `${id}-keep` }),
      button(t("group.mark"), open("mark"), "button.plain", { id: `${id}-mark` }),
      question.grades.kept.length > 0 &&
        button(t("group.add"), open("add"), "button.plain", { id: `${id}-add` }),
    ),
  );
}

const strays = (question, indexes) =>
  panel(
    [t("strays"), " ", h("span.quiet", {}, t("students", { n: indexes.length }))],
    h("p.quiet", {}, t("strays.help")),
    h("div", {}, link(t("strays.see"), question.link("answers", { show: "strays" }))),
  );
