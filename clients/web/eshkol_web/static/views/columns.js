// Shows how a file was read, and lets the teacher say what each column is.

import { call } from "../api.js";
import { dialog } from "../dialog.js";
import { button, h, inline, redraw, select, table, text } from "../dom.js";
import { complain, said } from "../messages.js";
import { t } from "../words.js";

const MAX_COLUMNS = 8;
const headers = () => [t("columns.header"), t("columns.role"), t("columns.samples")];

/** The columns that were used, each with its first cell. */
export function usedColumns({ counts, columns }) {
  const used = columns.filter(({ role }) => role);
  const row = ({ header, role, samples }) => [
    inline(header),
    t(`role.${role}`),
    text(samples[0] ?? "", "span.answer.quiet"),
  ];
  return [
    counts && h("strong", {}, t("columns.found", counts)),
    used.length > 0 && table(headers(), used.slice(0, MAX_COLUMNS).map(row), "table.lined"),
    used.length > MAX_COLUMNS && h("p.quiet", {}, t("andMore", { n: used.length - MAX_COLUMNS })),
  ];
}

/** Resolves to the file as she has had it read, with the roles that she has `chosen`. */
export function askColumns(name, first) {
  return new Promise((resolve) => {
    const { body, close } = dialog(t("columns"), resolve);
    const outcome = h("div.stack", { id: "as-chosen", role: "status" });
    const remarks = h("div.stack");
    const chosen = Object.fromEntries(first.columns.map(({ number, role }) => [number, role]));
    let found = first;
    let turn = 0;
    const agree = button(t("columns.agree"), finish, "button.primary", { id: "agree" });

    function finish() {
      resolve({ ...found, chosen });
      close();
    }

    function show() {
      const { error, counts, notes } = found;
      agree.disabled = Boolean(error);
      const count = counts && h("strong", {}, t("columns.found", counts));
      redraw(outcome, error ? said(error, "p.notice") : count);
      redraw(remarks, !error && notes.map((one) => said(one, "p.quiet")));
    }

    async function choose(number, role) {
      chosen[number] = role;
      agree.disabled = true;
      const own = ++turn;
      const reply = await call("look", { name, roles: chosen }).catch(complain);
      if (!reply || own !== turn) return;
      found = reply;
      show();
    }

    function row({ number, header, role, samples, isUnclear }) {
      const options = first.roles.map((one) => [one, t(`role.${one || "other"}`)]);
      const list = select(options, role, {
        id: `role-${number}`,
        "aria-label": t("columns.role"),
        disabled: first.isOutput && !isUnclear,
        onchange: () => choose(number, list.value),
      });
      return [inline(header), list, samples.map((sample) => text(sample, "p.answer.quiet"))];
    }

    const rows = table(headers(), first.columns.map(row), "table.lined");
    const doubt =
      first.unclear?.length > 0 &&
      h(
        "div.notice.stack",
        { id: "unclear" },
        first.unclear.map((one) => said(one)),
        h("p", {}, t("columns.unclear")),
      );
    // Why it cannot be read yet stays in sight, however many columns there are.
    const foot = h("div.stack.sticky", {}, outcome, h("div", {}, agree));
    redraw(body, doubt || h("p", {}, t("columns.help")), rows, remarks, foot);
    show();
  });
}
