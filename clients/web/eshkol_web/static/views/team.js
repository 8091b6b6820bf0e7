// The lead's view of her markers: how each of them marks, and what waits for her.

import { call } from "../api.js";
import { confirm } from "../dialog.js";
import { button, checkbox, follow, h, inline, panel, table, ticked } from "../dom.js";
import { announce, complain, saving } from "../messages.js";
import { figure, link, questionName, waiting } from "../parts.js";
import { whileHere } from "../presence.js";
import { questionOf as find, refresh, Remote, state as untyped } from "../state.js";
import { number, percent, t } from "../words.js";
import { named } from "./team-card.js";

/**
 * @typedef {object} Figures
 * @property {boolean} is_lead
 * @property {number} count
 * @property {number | null} seconds
 * @property {number} compared
 * @property {number} agreed
 * @property {{estimate: number, low: number, high: number} | null} severity
 * @property {"harsh" | "lenient" | null} leaning
 * @property {number} doubtful
 * @typedef {object} Person
 * @property {string} id
 * @property {string | string[]} name
 * @property {Figures | null} figures
 * @property {boolean} isMarker
 * @property {boolean} isMarking
 * @property {string[]} questions
 */

const state = /** @type {any} */ (untyped);
const questionOf = /** @type {(key: string) => any} */ (find);
const COLUMNS = ["who", "marks", "pace", "agreement", "severity", "doubtful"];
const signs = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "exceptZero" });

export function teamView() {
  const [top, markers, assigned] = [h("div.stack"), h("div"), h("div")];
  const overview = new Remote("team/overview");

  function update() {
    const found = overview.get();
    follow(top, [found, overview.error?.words], () => waiting(overview) || summary(found));
    if (!found) return;
    follow(markers, found.people, () => people(found.people));
    /** @type {Person[]} */
    const own = found.people.filter((/** @type {Person} */ person) => person.isMarker);
    const shown = [own.map(({ id, questions }) => [id, questions]), found.unassigned];
    follow(assigned, shown, () => assignments(own, found.unassigned));
  }

  const catchUp = () => refresh().catch(() => {});
  whileHere(top, catchUp);
  catchUp();
  const title = h("h1.heading", {}, t("tab.team"));
  return { element: [title, h("div.stack", {}, top, markers, assigned)], update };
}

/** @param {{left: number, students: object, forLead: number, toCheck: number, lacking: number}} found */
function summary({ left, students, forLead, toCheck, lacking }) {
  const go = link(t("team.go"), "#mark", "a.button.primary");
  return h(
    "div.panel.stack",
    {},
    h(
      "dl.figures",
      {},
      figure(t("left.exam"), left ? t("about", { n: left }) : "0", t("settledOf", students)),
      figure(t("team.forLead"), number(forLead), t("team.forLead.help")),
      figure(t("team.toCheck"), number(toCheck), t("team.toCheck.help")),
    ),
    lacking > 0 && h("p.notice", { id: "lacking" }, t("team.lacking", { n: lacking })),
    lacking + forLead > 0 && h("div", {}, go),
  );
}

/** @param {Person[]} everyone */
function people(everyone) {
  const headers = COLUMNS.map((name) => t(`team.column.${name}`));
  return panel(
    t("team.markers"),
    h("div", { id: "markers", style: { overflowX: "auto" } }, table(headers, everyone.map(line))),
    h("p.quiet", {}, t("team.help")),
  );
}

/** @param {Person} person */
function line(person) {
  const { name, figures, isMarking } = person;
  const who = [inline(name), " ", isMarking && h("span.tag.good", {}, t("team.marking"))];
  if (!figures) return [who, "0", "–", "–", "–", ""];
  const { count, seconds, compared, agreed, doubtful } = figures;
  const pair = t("team.agreed", { n: agreed, all: compared });
  return [
    who,
    number(count),
    seconds === null ? "–" : t("team.seconds", { n: Math.max(1, Math.round(seconds)) }),
    compared ? [percent(agreed / compared), " ", h("span.quiet", {}, `(${pair})`)] : "–",
    severity(figures),
    doubtful > 0 && button(t("team.back", { n: doubtful }), () => sendBack(person, doubtful)),
  ];
}

/** @param {Figures} figures */
function severity({ is_lead, severity: found, leaning }) {
  if (is_lead && !found?.high && !found?.low) return t("team.standard");
  if (!found) return "–";
  const signed = (/** @type {number} */ points) => `\u2066${signs.format(points)}\u2069`;
  const range = t("likely", { low: signed(found.low), high: signed(found.high) });
  return [
    signed(found.estimate),
    " ",
    h("span.quiet", {}, `(${range})`),
    leaning && [" ", h("span.tag.flag", {}, t(`team.${leaning}`))],
  ];
}

/**
 * @param {Person} person
 * @param {number} n
 */
async function sendBack({ id, name }, n) {
  const help = h("p", {}, t("team.back.help", { n, marker: named(name) }));
  if (await confirm(t("team.back", { n }), help, t("team.back.yes")))
    await save("team/send_back", { marker: id });
}

/**
 * @param {Person[]} markers
 * @param {string[]} unassigned
 */
function assignments(markers, unassigned) {
  /** @type {{key: string, id: string, name: string}[]} */
  const questions = state.questions.filter((/** @type {any} */ one) => one.isCounted);
  if (questions.length < 2 || !markers.length) return null;
  /** @param {Person} person */
  function choices({ id, name, questions: own }, /** @type {number} */ place) {
    const boxes = questions.map(({ key }) => checkbox(own.includes(key), { id: `to-${place}-${key}` }));
    const chosen = () => questions.filter((_, at) => boxes[at].checked).map(({ key }) => key);
    const count = own.length ? t("team.some", { n: own.length }) : t("team.any");
    return h(
      "details",
      { id: `assign-${place}`, onchange: () => save("team/assign", { marker: id, questions: chosen() }) },
      h("summary", {}, inline(name), ": ", count),
      h("div.stack", {}, questions.map((one, at) => ticked(boxes[at], questionName(one)))),
    );
  }
  const left = unassigned.map((key) => h("li", {}, questionName(questionOf(key))));
  return panel(
    t("team.assign"),
    h("p.quiet", {}, t("team.assign.help")),
    markers.map(choices),
    left.length > 0 && h("div.notice", {}, t("team.unassigned"), h("ul", {}, left)),
  );
}

/**
 * @param {string} path
 * @param {object} values
 */
async function save(path, values) {
  try {
    await saving(call(path, { download: state.download, ...values }));
    await refresh();
    announce(t("saved"), state.undo?.words, state.undo);
  } catch (error) {
    complain(error, true);
  }
}
