// Where the page opens: each question's progress, the totals, and who is still in doubt.

import { call } from "../api.js";
import { button, follow, h, inline, redraw, select, table } from "../dom.js";
import { setUpReader } from "../endpoint.js";
import { complain, said } from "../messages.js";
import { link, notice, prompt, questionName, waiting } from "../parts.js";
import { read } from "../reader.js";
import { act, Remote, state } from "../state.js";
import { t } from "../words.js";
import { usedColumns } from "./columns.js";
import { earlierButton, fileButton, open, pullAgain } from "./open.js";
import { goalForm, totalsPanel } from "./totals.js";

export function examView() {
  const exam = new Remote("exam");
  const [top, questions, goal, totals] = [h("div.stack"), h("div"), h("div"), h("div")];

  function update() {
    const found = state.embedding ? undefined : exam.get(); // it would wait for them all
    const saved = state.questions.map((one) => [
      one.isSet,
      one.marks.size,
      one.isCounted,
      one.weight,
    ]);
    element.setAttribute("aria-busy", !exam.isFresh);
    follow(top, [saved, found?.left, exam.error?.words, state.notices, state.embedding], () => [
      h(
        "div.row",
        {},
        h("h1.grow", {}, inline(state.title || state.file)),
        next(found),
        pullAgain(),
        fileButton(t("newer")),
      ),
      state.embedding > 0 && h("p.quiet", {}, t("exam.embedding", { n: state.embedding })),
      state.notices.map(notice),
      exam.error && waiting(exam),
    ]);
    follow(questions, [saved, found?.questions, state.hasReader], () => questionList(found));
    follow(goal, [saved, state.exam, found?.maximum], () => goalForm(found));
    follow(totals, found, () => found && totalsPanel(found));
  }

  const earlier =
    !state.hasEarlier &&
    h("div.panel.stack", {}, h("p.quiet", {}, t("earlier.help")), h("div", {}, earlierButton()));
  const element = h(
    "div.stack",
    {},
    top,
    asRead(),
    h("div.beside", {}, h("div.stack", {}, questions, totals), h("div.stack", {}, goal, earlier)),
  );
  return { element, update };
}

/** Open until the work begins, when a wrong column is cheapest to put right. */
function asRead() {
  const correct = () => open(state.file, true).catch(complain);
  const found = h("div.stack");
  const isNew = !state.questions.some((one) => one.marks.size);
  const look = ({ target }) =>
    target.open &&
    call("look", { name: state.file }).then((seen) => redraw(found, usedColumns(seen)), complain);
  return h(
    "details",
    { id: "as-read", open: state.isUnsure || isNew, ontoggle: look },
    h("summary.quiet", {}, t("asRead")),
    h(
      "div.panel.stack",
      {},
      found,
      state.read.map((words) => said(words, "p.quiet")),
      state.folder &&
        h("p.quiet", {}, t("open.folder"), " ", h("bdi", { dir: "ltr" }, state.folder)),
      h("div", {}, button(t("columns.check"), correct, "button", { id: "columns" })),
    ),
  );
}

/** The one thing to do next. */
function next(exam) {
  const unset = state.questions.find((one) => one.isCounted && !one.isSet);
  const go = (label, href) => link(label, href, "a.button.primary", { id: "next" });
  if (unset) return go(t("scoring.set"), unset.link("scoring"));
  if (exam?.left === 0) return go(t("go.results"), "#results");
  return go(exam ? t("go.mark.left", { n: exam.left }) : t("go.mark"), "#mark");
}

function questionList(exam) {
  const configure = (values) => act("exam.configure", null, values);

  function line(question) {
    const standing = exam?.questions.find((one) => one.key === question.key);
    const status = !question.isSet
      ? link(t("scoring.set"), question.link("scoring"))
      : standing?.left === 0
        ? link(`✓ ${t("done")}`, question.link("mark"), "a.tag.good")
        : link(
            standing?.left ? t("question.left", { n: standing.left }) : t("go.mark"),
            question.link("mark"),
            "a.tag.flag",
          );
    const facts = [
      t("markedOf", { n: question.covered, all: question.size }),
      question.isSet && t("outOf", { top: question.scale.at(-1) }),
      question.weight !== 1 && t("weight.is", { weight: question.weight }),
    ];
    return h(
      "li.question",
      {},
      h(
        "div.grow",
        {},
        h("h3", {}, questionName(question)),
        prompt(question),
        question.isCounted &&
          h(
            "p.quiet",
            {},
            facts.filter(Boolean).join(" · "),
            question.isSet && [" · ", link(t("scoring.change"), question.link("scoring"), "a")],
          ),
      ),
      question.isCounted ? status : h("span.tag", {}, t(`count.${question.count}`)),
    );
  }

  const reading = state.hasReader && [
    button(t("reader.read"), () => read(null), "button", { id: "read" }),
    state.questions.some((one) => one.marks.size) &&
      button(t("reader.again"), () => read(null, true), "button.plain", { id: "read-again" }),
  ];
  const [label, kind] = state.hasReader
    ? [t("endpoint.change"), "button.plain"]
    : [t("endpoint.title"), "button"];
  const setUp = state.canSetReader && button(label, setUpReader, kind, { id: "set-up-reader" });
  return h(
    "section.panel.stack",
    {},
    h("div.row", {}, h("h2.grow", {}, t("questions")), reading, setUp),
    h("ul.list", {}, state.questions.map(line)),
    (state.questions.length > 1 || state.questions[0].hasLmsPoints) &&
      h("details", { id: "counting" }, h("summary.quiet", {}, t("counting")), counting(configure)),
  );
}

/** How much each question counts, and whose points. */
function counting(configure) {
  const row = (question) => {
    const name = question.id;
    const ways = ["marks", question.hasLmsPoints && "lms", "out"].filter(Boolean);
    const way = select(
      ways.map((one) => [one, t(`count.${one}`)]),
      question.count,
      {
        id: `count-${question.key}`,
        "aria-label": t("count"),
        onchange: () =>
          configure({
            weights: { [name]: way.value === "out" ? 0 : question.weight || 1 },
            lms_counted: { [name]: way.value === "lms" },
          }),
      },
    );
    const weight = h("input.points", {
      id: `weight-${question.key}`,
      type: "number",
      min: 0,
      step: "any",
      required: true,
      value: question.weight,
      "aria-label": t("weight"),
      onchange: () =>
        weight.reportValidity() && configure({ weights: { [name]: weight.valueAsNumber } }),
    });
    return [questionName(question), way, weight];
  };
  return table([t("question"), t("count"), t("weight")], state.questions.map(row));
}
