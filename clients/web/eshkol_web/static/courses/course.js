// A lead's view of a course: its exams and its people.

import { call } from "../api.js";
import { confirm, dialog } from "../dialog.js";
import { button, field, form, h, panel, select } from "../dom.js";
import { announce, complain, saving } from "../messages.js";
import { link } from "../parts.js";
import { isolated, t } from "../words.js";
import { examLink, nameBox, named } from "./home.js";

/**
 * @typedef {import("./home.js").Course} Course
 * @typedef {{ id: string, name: string, role: string, standing: string }} Member
 * @typedef {() => unknown} Again draws the page anew
 */

/**
 * @param {Course} course
 * @param {Again} again
 */
export async function courseView(course, again) {
  const members = await call(`courses/${course.id}/people`);
  const erase = () => ask("eraseCourse", course.name, `courses/${course.id}/erase`, again);
  return [
    h("h1", {}, named(course.name)),
    exams(course, again),
    people(course, members, again),
    h("div", {}, button(t("courses.eraseCourse"), erase, "button.plain", { id: "erase-course" })),
  ];
}

/**
 * Make a call once she has agreed to what `kind` words.
 * @param {string} kind
 * @param {string} name
 * @param {string} path
 * @param {(reply: any) => unknown} then
 */
async function ask(kind, name, path, then, message = {}) {
  const title = t(`courses.${kind}`);
  const help = h("p", {}, t(`courses.${kind}.help`, { name: isolated(name) }));
  if (await confirm(title, help, title)) await saving(call(path, message)).then(then, complain);
}

/**
 * @param {Course} course
 * @param {Again} again
 */
function exams(course, again) {
  const title = nameBox("exam-title", 120);
  const files = h("input", { id: "whole", type: "file", multiple: true, hidden: true });
  const make = () => call(`courses/${course.id}/add-exam`, { title: title.value });
  const enter = (/** @type {{ id: string }} */ { id }) => location.assign(`/exams/${id}/`);

  async function restore() {
    const exam = await make();
    const calls = `/exams/${exam.id}/api`;
    try {
      const names = [];
      for (const file of files.files)
        names.push(await call(`${calls}/upload?${new URLSearchParams({ name: file.name })}`, file));
      await call(`${calls}/restore`, { names });
    } catch (error) {
      await call(`exams/${exam.id}/erase`);
      throw error;
    }
    return exam;
  }

  files.addEventListener("change", async () => {
    if (files.files.length) await saving(restore()).then(enter, complain);
    files.value = "";
  });
  const line = (/** @type {import("./home.js").Exam} */ exam) =>
    h(
      "li.row",
      {},
      h("span.grow", {}, examLink(exam)),
      exam.hasAnswers &&
        link(t("courses.download"), `/exams/${exam.id}/api/whole`, "a.button", { download: true }),
      button(t("courses.erase"), () =>
        ask("eraseExam", exam.title, `exams/${exam.id}/erase`, again),
      ),
    );
  return panel(
    t("courses.exams"),
    course.exams.length > 0 && h("ul.list.roomy", { id: "exams" }, course.exams.map(line)),
    form(
      "form.row.fields",
      () => make().then(enter, complain),
      field(t("courses.examTitle"), title, "label.field.grow"),
      h("button.primary", { id: "add-exam" }, t("courses.addExam")),
      button(t("courses.restore"), () => title.reportValidity() && files.click()),
      files,
    ),
    h("p.quiet", {}, t("courses.restore.help")),
  );
}

/**
 * @param {Course} course
 * @param {Member[]} members
 * @param {Again} again
 */
function people(course, members, again) {
  const name = nameBox("member-name", 60);
  const roles = ["marker", "lead"].map((one) => [one, t(`courses.role.${one}`)]);
  const role = select(roles, "marker", { id: "member-role" });
  const calls = `courses/${course.id}`;
  const invite = () =>
    saving(call(`${calls}/invite`, { name: name.value, role: role.value })).then(
      (reply) => showLink(name.value, reply.link, again),
      complain,
    );

  function line(/** @type {Member} */ { id: member, name, role, standing }) {
    const shown = (/** @type {{ link: string }} */ reply) => showLink(name, reply.link, again);
    const relink = () => ask("newLink", name, `${calls}/invite-again`, shown, { member });
    const remove = () => ask("remove", name, `${calls}/remove`, again, { member });
    const facts = [t(`courses.role.${role}`), t(`courses.standing.${standing}`)];
    return h(
      "li.row",
      {},
      h("div.grow", {}, h("div", {}, named(name)), h("div.quiet", {}, facts.join(" · "))),
      standing !== "you" && button(t("courses.newLink"), relink),
      !["you", "removed"].includes(standing) && button(t("courses.remove"), remove),
    );
  }

  return panel(
    t("courses.people"),
    h("ul.list.roomy", { id: "people" }, members.map(line)),
    form(
      "form.row.fields",
      invite,
      field(t("courses.memberName"), name, "label.field.grow"),
      field(t("courses.role"), role),
      h("button.primary", { id: "invite" }, t("courses.invite")),
    ),
    h("p.quiet", {}, t("courses.roles.help")),
  );
}

/**
 * @param {string} name
 * @param {string} address
 * @param {Again} again
 */
function showLink(name, address, again) {
  const title = t("courses.link", { name: isolated(name) });
  const box = h("input.grow", { id: "link", readonly: true, dir: "ltr", "aria-label": title });
  box.value = address;
  const copy = () =>
    navigator.clipboard.writeText(address).then(
      () => announce(t("courses.copied")),
      () => box.select(),
    );
  dialog(title, () => void again()).body.append(
    h("p", {}, t("courses.link.help")),
    h("div.row", {}, box, button(t("courses.copy"), copy, "button.primary")),
  );
}
