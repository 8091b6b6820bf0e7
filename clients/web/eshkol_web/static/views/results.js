// The results: what is not ready, the releases, and the files that go back to the students.

import { call } from "../api.js";
import { button, checkbox, field, follow, h, panel, redraw, ticked } from "../dom.js";
import { draftBox } from "../drafts.js";
import { sendPanel } from "../lms/push.js";
import { complain, explain, said } from "../messages.js";
import { link, questionName, waiting, working } from "../parts.js";
import { questionOf, refresh, Remote, state } from "../state.js";
import { t } from "../words.js";
import { agreeToRelease, doubted, isPending, MAX_LINES, releases, warnings } from "./releases.js";
import { studentLink } from "./students.js";

const GRADEBOOKS = {
  moodle: "Moodle",
  canvas: "Canvas",
  brightspace: "Brightspace",
  prairielearn: "PrairieLearn",
};
const TABLES = { xlsx: "Excel", csv: "CSV", tsv: "TSV", json: "JSON", jsonl: "JSON Lines" };

export function resultsView() {
  const results = new Remote("results");
  const [standing, gradebook] = [h("div.stack"), h("div")];
  const written = {
    gradebook: h("div.stack", { role: "status" }),
    files: h("div.stack", { role: "status" }),
  };

  function update() {
    const found = results.get();
    element.setAttribute("aria-busy", !results.isFresh);
    follow(standing, [found, results.error?.words], () => [
      waiting(results),
      found && [warnings(found), unfinished(found), doubted(found), releases(found)],
    ]);
    follow(
      gradebook,
      [found?.title, found?.releases.length > 0],
      () => found && gradebookPanel(found, results, written.gradebook),
    );
  }

  const offer = (format, label) =>
    button(label, () => write(written.files, { format }), "button", { id: `export-${format}` });
  const files = panel(
    t("export.files"),
    h("p.quiet", {}, t("export.kept.help")),
    h(
      "div.row",
      {},
      offer("feedback", t("export.sheets")),
      offer("feedback_files", t("export.handouts")),
      offer("report", t("export.report")),
    ),
    h(
      "div.row",
      {},
      Object.entries(TABLES).map(([format, label]) => offer(format, label)),
    ),
    written.files,
  );
  const element = h(
    "div.stack.narrow",
    {},
    h("h1", {}, t("tab.results")),
    standing,
    sendPanel(results),
    gradebook,
    files,
  );
  return { element, update };
}

function unfinished({ unfinished: questions, held }) {
  const line = ({ key, left }) => {
    const question = questionOf(key);
    const label = !question.isSet
      ? t("scoring.set")
      : t(left ? "question.left" : "question.open", { n: left });
    return h(
      "li",
      {},
      questionName(question),
      " · ",
      link(label, question.link(question.isSet ? "mark" : "scoring"), "a"),
    );
  };
  const student = (one) => h("li", {}, studentLink(one), " · ", t(`standing.${one.standing}`));
  return (
    questions.length + held.length > 0 &&
    h(
      "div.notice.stack",
      { id: "unfinished" },
      questions.length > 0 && h("p", {}, t("unfinished")),
      h("ul", {}, questions.map(line)),
      held.length > 0 &&
        h(
          "details",
          { id: "held" },
          h("summary", {}, t("held", { n: held.length })),
          h("ul", {}, held.slice(0, MAX_LINES).map(student)),
        ),
      h("div", {}, link(t("go.mark"), "#mark")),
    )
  );
}

function gradebookPanel({ title, releases: past }, results, written) {
  const isUpload = state.gradebooks.length === 1; // the download itself goes back, filled in
  const item = draftBox(
    "input",
    { id: "grade-item", maxlength: 200 },
    "item",
    title,
    state.revision,
  );
  const [changesOnly, everyone] = [
    checkbox(false, { id: "changes-only" }),
    checkbox(false, { id: "everyone" }),
  ];

  async function send(format) {
    const message = { download: state.download, include_unreviewed: true };
    const found = await (everyone.checked
      ? call("results", message).catch(complain)
      : results.fresh());
    if (everyone.checked && !found) return;
    if (found && isPending(found) && !(await agreeToRelease(found, t("release.export")))) return;
    const wishes = {
      item: item.isChanged() ? item.value : "", // or the default would keep an old maximum
      changes_only: changesOnly.checked,
      include_unreviewed: everyone.checked,
    };
    await write(written, { format, ...wishes });
  }

  return panel(
    t("export.gradebook"),
    h("p.quiet", {}, t(isUpload ? "export.upload.help" : "export.gradebook.help")),
    !isUpload && field(t("export.item"), item),
    past.length > 0 && ticked(changesOnly, t("export.changesOnly")),
    ticked(everyone, t("export.everyone")),
    h(
      "div.row",
      {},
      state.gradebooks.map((format) =>
        button(GRADEBOOKS[format], () => send(format), "button.primary", { id: `export-${format}` }),
      ),
    ),
    written,
  );
}

async function write(written, wishes) {
  redraw(written, working());
  try {
    const { files, notes, leftOut } = await call("export", { download: state.download, ...wishes });
    const file = ({ path, address }) =>
      h(
        "p.done",
        {},
        t("export.wrote"),
        " ",
        h("bdi.answer", { dir: "ltr" }, path),
        " ",
        link(t("export.get"), new URL(`../api/${address}`, import.meta.url), "a", {
          download: true,
        }),
      );
    const student = (one) =>
      h(
        "li",
        {},
        said(one.words, "span"),
        " ",
        one.key && link(t("open"), `#student?${new URLSearchParams({ key: one.key })}`, "a"),
      );
    redraw(
      written,
      files.map(file),
      notes.map((note) => said(note)),
      leftOut.length > 0 && h("ul.notice", { id: "left-out" }, leftOut.map(student)),
    );
    await refresh();
  } catch (error) {
    const replace = () => write(written, { ...wishes, overwrite: true });
    const offer =
      error.fields?.canReplace &&
      h("div", {}, button(t("export.replace"), replace, "button", { id: "replace" }));
    redraw(written, h("div.notice.stack", { role: "alert" }, explain(error), offer));
  }
}
