// A person's courses, with the exams that she can open.

import { call } from "../api.js";
import { field, form, h } from "../dom.js";
import { complain } from "../messages.js";
import { link } from "../parts.js";
import { t } from "../words.js";

/**
 * @typedef {{ id: string, title: string, hasAnswers: boolean }} Exam
 * @typedef {{ id: string, name: string, role: "lead" | "marker", exams: Exam[] }} Course
 * @typedef {{ name: string, makesCourses: boolean }} Person
 * @typedef {{ person: Person | null, hasInstitution: boolean, courses?: Course[] }} Home
 */

/** @param {string} name */
export const named = (name) => h("bdi", {}, name);

/** @param {Exam} exam */
export const examLink = ({ id, title }) => link(named(title), `/exams/${id}/`, "a");

/**
 * @param {string} id
 * @param {number} maxlength
 * @returns {HTMLInputElement}
 */
export const nameBox = (id, maxlength) =>
  h("input", { id, maxlength, required: true, dir: "auto", autocomplete: "off" });

/** @param {Home} home */
export function homeView({ person, courses = [] }) {
  return [
    h("h1", {}, t("courses.yours")),
    courses.map(coursePanel),
    person?.makesCourses ? newCourse(person) : !courses.length && h("p", {}, t("courses.none")),
  ];
}

/** @param {Course} course */
function coursePanel({ id, name, role, exams }) {
  const open = exams.filter((exam) => exam.hasAnswers || role === "lead");
  return h(
    "section.panel.stack",
    {},
    h(
      "div.row",
      {},
      h("h2.grow", {}, named(name)),
      role === "lead" && link(t("courses.manage"), `#course=${id}`),
    ),
    open.length
      ? h(
          "ul.list.roomy",
          {},
          open.map((exam) => h("li", {}, examLink(exam))),
        )
      : h("p.quiet", {}, t("courses.noExams")),
  );
}

/** @param {Person} person */
function newCourse(person) {
  const [name, own] = [nameBox("course-name", 120), nameBox("own-name", 60)];
  own.value = person.name;
  const make = () =>
    call("courses/make", { name: name.value, own_name: own.value }).then(
      ({ id }) => (location.hash = `course=${id}`),
      complain,
    );
  return form(
    "form.panel.stack",
    make,
    h("h2", {}, t("courses.new")),
    h(
      "div.row.fields",
      {},
      field(t("courses.name"), name, "label.field.grow"),
      field(t("courses.ownName"), own),
      h("button.primary", { id: "make-course" }, t("courses.make")),
    ),
  );
}
