// What matters in the totals, and how they stand.

import { checkbox, field, form, h, panel, redraw, ticked } from "../dom.js";
import { draftBox } from "../drafts.js";
import { said } from "../messages.js";
import { link } from "../parts.js";
import { act, state } from "../state.js";
import { isolated, listed, number, t } from "../words.js";
import { studentTable } from "./students.js";

const MAX_IN_DOUBT = 15;

/** From "6", "6,5", "60%" or "5, 7, 9" to points. What cannot be read is NaN. */
function pointsIn(typed, top) {
  const [, whole, tenths] = typed.match(/^\s*(\d+),(\d)\s*$/) ?? [];
  if (Number(whole) >= Number(tenths)) return [Number(`${whole}.${tenths}`)]; // bands would rise
  const parts = typed.replace(/\s+%/g, "%").split(/[\s,;]+/);
  const points = (part) => (part.endsWith("%") ? (part.slice(0, -1) * top) / 100 : Number(part));
  const found = parts.filter(Boolean).map((part) => Number(points(part).toFixed(5)));
  return found.sort((one, other) => one - other);
}

export function goalForm(exam) {
  const { boundaries, within, read_failing: readFailing, sides_only: sidesOnly } = state.exam;
  const isSet = state.questions.every((one) => one.isSet || !one.isCounted);
  const top = isSet && exam ? exam.maximum : NaN;
  const drafted = (id, saved, attributes) =>
    draftBox("input", { id, ...attributes }, id, saved, state.revision);
  const marks = drafted("boundaries", boundaries.join(", "), { placeholder: t("boundaries.hint") });
  const points = drafted("within", String(within ?? ""), { type: "number", min: 0, step: "any" });
  const failing = checkbox(readFailing, { id: "read-failing" });
  const sides = checkbox(sidesOnly, { id: "sides-only" });
  const meaning = h("p", { id: "meaning", "aria-live": "polite" });

  /** Says back what the box means, and gives it if it can be saved. */
  function understood() {
    const found = pointsIn(marks.value, top);
    const fault = found.some((one) => !Number.isFinite(one))
      ? t(marks.value.includes("%") && !isSet ? "boundaries.early" : "boundaries.unread")
      : found.at(-1) > top && t("boundaries.high", { top });
    const list = isolated(listed(found.map(number)));
    const words = found.length > 0 && [
      t("boundaries.means", { n: found.length, list }),
      top > 0 && ` (${t("outOf", { top })})`,
      marks.isChanged() && [". ", h("strong", {}, t("notYetSaved"))],
    ];
    redraw(meaning, fault || words);
    meaning.className = fault ? "warning" : "quiet";
    return !fault && found;
  }

  async function save() {
    const found = understood();
    if (!found) return marks.focus();
    const values = {
      boundaries: found,
      within: points.value ? Number(points.value) : null,
      read_failing: failing.checked,
      sides_only: sides.checked,
    };
    const seen = Math.min(marks.seen, points.seen);
    marks.value = found.join(", ");
    marks.keep();
    understood();
    if (await act("exam.configure", null, values, { seen })) return;
    for (const box of [marks, points]) Object.assign(box, { seen: state.revision }).keep();
  }

  marks.addEventListener("input", understood);
  understood();
  return form(
    "form.panel.stack",
    save,
    h("h2", {}, t("goal")),
    h("p.quiet", {}, t("goal.help")),
    field(t("boundaries"), marks),
    meaning,
    ticked(sides, t("sidesOnly")),
    h("p.quiet", {}, t("sidesOnly.help")),
    ticked(failing, t("readFailing")),
    field(t("within"), points),
    h("div", {}, h("button", { id: "save-goal" }, t("save"))),
  );
}

export function totalsPanel({ students, maximum, left, risk }) {
  const totalled = students.filter((student) => student.total);
  if (!totalled.length) return panel(t("totals"), h("p.quiet", {}, t("totals.later")));
  const inDoubt = students.filter((student) => !student.isSettled);
  const mean = totalled.reduce((sum, { total }) => sum + total.score, 0) / totalled.length;
  const reaching = (boundary) =>
    t("totals.reach", {
      boundary,
      n: totalled.filter(({ total }) => total.score >= boundary).length,
    });
  return panel(
    t("totals"),
    h(
      "p",
      { id: "settled" },
      t("settledOf", { n: students.length - inDoubt.length, all: students.length }),
      " ",
      t("totals.mean", { mean: number(Number(mean.toFixed(1))), top: maximum }),
    ),
    left === 0 && said(risk, "p.risk"),
    state.exam.boundaries.map((boundary) => h("p", {}, reaching(boundary))),
    histogram(totalled, maximum),
    inDoubt.length > 0 && [h("h3", {}, t("inDoubt")), studentTable(inDoubt.slice(0, MAX_IN_DOUBT))],
    h("div", {}, link(t("students.all"), "#students", "a")),
  );
}

/** Settled students are solid, and the others hollow. */
function histogram(students, maximum) {
  const step = Math.max(1, Math.ceil(maximum / 20));
  const bins = Map.groupBy(students, ({ total }) => Math.max(0, Math.floor(total.score / step)));
  const most = Math.max(...[...bins.values()].map((bin) => bin.length));
  const bar = (kind, n) =>
    n > 0 &&
    h(`span.${kind}`, { style: { height: `${(5 * n) / most}rem` }, title: t("students", { n }) });
  const column = (_, place) => {
    const bin = bins.get(place) ?? [];
    const settled = bin.filter((student) => student.isSettled).length;
    const isBoundary = state.exam.boundaries.some((one) => Math.ceil(one / step) === place);
    return h(
      isBoundary ? "div.boundary" : "div",
      {},
      bin.length > 0 && h("small.quiet", {}, number(bin.length)),
      bar("predicted", bin.length - settled),
      bar("given", settled),
      h("small", {}, number(place * step)),
    );
  };
  const columns = Array.from({ length: Math.floor(maximum / step) + 1 }, column);
  return h(
    "div.histogram.bars.shade-4",
    { dir: "ltr", role: "img", "aria-label": t("totals") },
    columns,
  );
}
