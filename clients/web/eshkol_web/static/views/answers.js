// Every answer, to search and to tick. The search never leaves the browser.

import { distribution, map } from "../charts.js";
import { field, follow, h, keyed, plain, redraw, select } from "../dom.js";
import { box } from "../drafts.js";
import { forTicked, groupLabel, keepDialog, moveTo } from "../groups.js";
import { waiting } from "../parts.js";
import { picker } from "../picker.js";
import { fold, number, t } from "../words.js";

const KINDS = ["teacher", "predicted", "flagged", "blank", "strays"];

export function answersView(question, query) {
  const texts = question.answers.map((answer) => fold(plain(answer.text)));
  const search = box("input", { id: "search", type: "search" });
  const any = ["", t("any")];
  const score = select(
    [any, ...question.scale.map((level) => [String(level), number(level)])],
    query.get("score"),
  );
  const kind = select(
    [any, ...KINDS.map((name) => [name, t(`source.${name}`)])],
    query.get("show"),
  );
  const group = h("select", { id: "group-filter" });
  const groups = () => [...(question.grades?.kept ?? []), ...(question.grades?.suggested ?? [])];
  const keyOf = ({ id, label }) => id ?? `suggested ${label}`;
  const [charts, list, actions, failure] = [h("div"), h("div"), h("div.sticky"), h("div")];
  const count = h("p.quiet", { id: "found", role: "status" });
  const chosen = new Set();

  function fitting() {
    const words = fold(search.value).split(/\s+/);
    const strays = new Set(question.grades?.strays);
    const isKind = (index, found) =>
      ({ "": true, flagged: found?.reasons?.length > 0, strays: strays.has(index) })[kind.value] ??
      found?.source === kind.value;
    const members = groups().find((one) => keyOf(one) === group.value)?.members;
    return [...(members ?? texts.keys())].filter((index) => {
      const found = question.scoreOf(index);
      const isScore = !score.value || found?.score === Number(score.value);
      return isScore && isKind(index, found) && words.every((word) => texts[index].includes(word));
    });
  }

  function clear() {
    chosen.clear();
    draw();
  }

  function draw() {
    const found = fitting().sort(
      (one, other) => question.equals(other).length - question.equals(one).length,
    );
    const open = (purpose) => (indexes) =>
      keepDialog(question, indexes, { purpose, onSaved: clear });
    const kept = question.grades?.kept ?? [];
    const wishes = { id: "answer", opens: true, groups: kept, onChange: () => buttons.update() };
    redraw(list, picker(question, found, chosen, wishes));
    const buttons = forTicked(chosen, [
      ["make-group", t("group.make"), open("keep")],
      ["mark-ticked", t("group.mark"), open("mark")],
      kept.length > 0 && [
        "move-ticked",
        t("group.move"),
        async (indexes) => (await moveTo(question, indexes, kept)) && clear(),
      ],
    ]);
    redraw(count, t("answers", { n: found.length }));
    redraw(actions, buttons.element);
  }

  function listGroups() {
    const option = (one) =>
      h("option", { value: keyOf(one), selected: keyOf(one) === group.value }, groupLabel(one));
    const part = (name) =>
      question.grades?.[name].length > 0 &&
      h("optgroup", { label: t(name) }, question.grades[name].map(option));
    redraw(group, h("option", { value: "" }, t("any")), part("kept"), part("suggested"));
  }

  /** A tick that a new search hid could be acted on unseen. */
  function filter() {
    chosen.shown = undefined;
    clear();
  }

  function update() {
    const grades = question.grading.get();
    list.setAttribute("aria-busy", !question.grading.isFresh);
    redraw(failure, question.grading.error && waiting(question.grading));
    follow(charts, [grades, question.revision], () => {
      listGroups();
      draw();
      const pictures = grades && h("div.pair", {}, distribution(question), map(question));
      return grades && h("details", { id: "glance" }, h("summary", {}, t("glance")), pictures);
    });
  }

  const controls = [
    field(keyed(t("search"), "/"), search, "label.field.grow"),
    field(t("score"), score),
    field(t("kind"), kind),
    field(t("group.title"), group),
  ];
  const filters = h("div.row.fields", { role: "search", oninput: filter }, controls);
  return {
    element: h(
      "div.stack",
      {},
      charts,
      h("div.panel.stack", {}, filters, count, failure, list, actions),
    ),
    update,
    press: (key) => key === "/" && !search.focus(),
  };
}
