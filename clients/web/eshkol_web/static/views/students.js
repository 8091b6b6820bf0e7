// Students by name, and one student's answers with the reason for each score.

import { call } from "../api.js";
import { confirm } from "../dialog.js";
import { button, field, follow, h, inline, keyed, plain, table, text } from "../dom.js";
import { box } from "../drafts.js";
import { complain, said } from "../messages.js";
import { chip, link, opener, prompt, questionName, waiting } from "../parts.js";
import { precedents } from "../reason.js";
import { act, questionOf, refresh, Remote, state } from "../state.js";
import { fold, number, t } from "../words.js";
import { rubricItems, statement } from "./statement.js";

const PAGE = 200;

export const studentLink = ({ key, name }) =>
  link(inline(name), `#student?${new URLSearchParams({ key })}`, "a");

const range = ({ total, isHidden }) =>
  !isHidden &&
  total &&
  total.low !== total.high &&
  t("likely", { low: total.low, high: total.high });

const total = (student) =>
  student.isHidden
    ? "?"
    : (student.isRough && range(student) ? "≈" : "") + number(student.total.score);

const standing = (student) =>
  h(student.isSettled ? "span.tag.good" : "span.tag.flag", {}, t(`standing.${student.standing}`));

export const studentTable = (students) =>
  table(
    [t("student"), t("total"), t("standing")],
    students.map((student) => [
      [studentLink(student), plain(student.id) && [" ", h("span.quiet", {}, inline(student.id))]],
      [
        h("strong", {}, student.total ? total(student) : "–"),
        " ",
        h("span.quiet", {}, range(student)),
      ],
      standing(student),
    ]),
    "table.lined",
  );

export function studentsView() {
  const exam = new Remote("exam");
  const search = box("input", { id: "find-student", type: "search", oninput: () => update() });
  const list = h("div.stack");

  function update() {
    const words = fold(search.value).split(/\s+/);
    const fits = ({ name, id }) =>
      words.every((word) => fold(`${plain(name)} ${plain(id)}`).includes(word));
    const found = exam.get()?.students.filter(fits);
    follow(list, [found, exam.error?.words], () => [
      waiting(exam),
      found && h("p.quiet", { role: "status" }, t("students", { n: found.length })),
      found?.length > 0 && studentTable(found.slice(0, PAGE)),
      found?.length > PAGE && h("p.quiet", {}, t("andMore", { n: found.length - PAGE })),
    ]);
  }

  return {
    element: h(
      "div.panel.stack.narrow",
      {},
      h("h1", {}, t("tab.students")),
      field(keyed(t("students.find"), "/"), search),
      list,
    ),
    update,
    focus: () => search.focus(),
    press: (key) => key === "/" && !search.focus(),
  };
}

export function studentView(_, query) {
  const remote = new Remote("student", () => ({ key: query.get("key") }));
  const element = h("div.stack.narrow");

  function update() {
    const student = remote.get();
    element.setAttribute("aria-busy", !remote.isFresh);
    follow(element, [student, remote.error?.words], () => [
      waiting(remote),
      student && [
        h(
          "div.row",
          {},
          h("h1", {}, inline(student.name)),
          h("span.quiet.grow", {}, inline(student.id)),
          standing(student),
        ),
        statement(student, student.total && total(student), range(student)),
        student.answers.map(answer),
        h("div", {}, button(t("erase"), () => erase(student), "button.plain", { id: "erase" })),
      ],
    ]);
  }

  return { element, update };
}

async function erase({ key, name }) {
  const warning = [h("p", {}, h("strong", {}, inline(name))), h("p", {}, t("erase.help"))];
  if (!(await confirm(t("erase"), warning, t("erase.do")))) return;
  try {
    await call("forget", { download: state.download, key });
    history.replaceState(null, "", "#"); // where the notices name the files that are left
    await refresh();
  } catch (error) {
    complain(error);
  }
}

function answer({ question: key, index, text: words, found, items, reason, feedback, groups }) {
  const question = questionOf(key);
  const change = button(t("student.change"), opener(question, index, { alone: true }), "button", {
    id: `change-${key}`,
  });
  const doubt = (group) => {
    const choose = (label, action) =>
      button(t(label), () => act(action, question, { id: group.id, indexes: [index] }));
    return h(
      "div.notice.stack",
      {},
      h("p", {}, t("task.member")),
      text(group.feedback),
      h(
        "div.row",
        {},
        choose("member.keep", "groups.accept"),
        choose("member.remove", "groups.refuse"),
      ),
    );
  };
  return h(
    "article.panel.stack",
    {},
    h(
      "div.row",
      {},
      h("h2.grow", {}, questionName(question)),
      question.isCounted && question.isSet && change,
    ),
    prompt(question, "p.answer.quiet"),
    plain(words) ? text(words) : h("p.blank", {}, t("blank")),
    h("div.sample", {}, chip(question, found), said(reason.words, "p.grow")),
    rubricItems(items),
    precedents(question, reason),
    plain(feedback) && [h("p.quiet", {}, t("feedback.read")), text(feedback, "p.answer.feedback")],
    groups.map(doubt),
  );
}
