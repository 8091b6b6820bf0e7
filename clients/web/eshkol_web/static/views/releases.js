// What each release changed, what the next would, and released scores that are now in doubt.

import { confirm } from "../dialog.js";
import { button, h, panel, plain, table, text } from "../dom.js";
import { unsavedWords } from "../drafts.js";
import { link, notice, questionName } from "../parts.js";
import { act, questionOf } from "../state.js";
import { language, number, t } from "../words.js";
import { studentLink } from "./students.js";

export const MAX_LINES = 200;

export function doubted({ doubted: doubts }) {
  const line = ({ question: key, index, student, text: words, released, now }) => {
    const choose = (action, label) =>
      button(label, () => act(action, questionOf(key), { indexes: [index] }));
    return h(
      "li.stack",
      {},
      h("p.quiet", {}, studentLink(student), " · ", questionName(questionOf(key))),
      text(words),
      h(
        "div.row",
        {},
        choose("releases.uphold", t("doubted.uphold", { score: released })),
        choose("releases.revise", t("doubted.revise", { score: now })),
      ),
    );
  };
  return (
    doubts.length > 0 &&
    panel(
      t("doubted"),
      h("p.quiet", {}, t("doubted.help")),
      h("ul.list.roomy", { id: "doubted" }, doubts.slice(0, MAX_LINES).map(line)),
    )
  );
}

function changes({ fresh, sides, changed, time }) {
  const line = ({ question, before, after, feedback, isRewritten }) => [
    h("p.quiet", {}, questionName(questionOf(question))),
    isRewritten && h("p", {}, t("change.answer")),
    before !== after && h("p", {}, t("change.score", { before, after })),
    feedback != null && h("p", {}, t(plain(feedback) ? "change.feedback" : "change.unsaid")),
    feedback && text(feedback, "p.answer.quiet"),
  ];
  const result = ({ totals, side, isCrossing }) => [
    totals && h("p", {}, t("change.score", { before: totals[0], after: totals[1] })),
    side &&
      h(
        isCrossing ? "span.tag.flag" : "span.quiet",
        {},
        t(isCrossing ? "change.side" : "change.sameSide", { side: plain(side) }),
      ),
  ];
  const row = ({ student, lines, total }) => [
    studentLink(student),
    lines.map(line),
    total ? result(total) : h("span.quiet", {}, t("change.none")),
  ];
  const counts = sides.map(({ name, count }) => `${plain(name)}: ${number(count)}`).join(" · ");
  return [
    fresh > 0 && h("p", {}, t(time ? "change.fresh" : "change.ready", { n: fresh })),
    counts && h("p.quiet.sides", {}, counts),
    changed.length > 0 &&
      table(
        [t("student"), t("change"), t("total")],
        changed.slice(0, MAX_LINES).map(row),
        "table.lined.changes",
      ),
    changed.length > MAX_LINES && h("p.quiet", {}, t("andMore", { n: changed.length - MAX_LINES })),
  ];
}

/** What she should see before anything goes out: a doubtful pass mark, and words left unsaved. */
export function warnings({ doubts }) {
  const line = ({ text: typed, address, discard }) => {
    const drop = () => (discard(), element.remove());
    const element = h(
      "li.row",
      {},
      h("q.grow", { dir: "auto" }, typed),
      link(t("open"), address || "#", "a"),
      button(t("remove"), drop, "button.plain"),
    );
    return element;
  };
  const lines = unsavedWords().map(line);
  return [
    doubts.map(notice),
    lines.length > 0 && h("div.notice.unsaved", {}, h("p", {}, t("unsaved")), h("ul", {}, lines)),
  ];
}

export const isPending = ({ pending }) => pending.fresh + pending.changed.length > 0;

export const agreeToRelease = (found, label) =>
  confirm(
    t("release.ask"),
    [
      warnings(found),
      changes(found.pending),
      found.held.length > 0 && h("p", {}, t("held", { n: found.held.length })),
      h("p.quiet", {}, t("release.help")),
    ],
    label,
  );

export function releases(found) {
  const when = (time) =>
    new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
  const past = (release) =>
    h(
      "details",
      { id: `release-${release.number}` },
      h("summary", {}, t("release.past", { number: release.number, time: when(release.time) })),
      changes(release),
    );
  const release = async () =>
    (await agreeToRelease(found, t("release.do"))) && act("releases.release", null);
  return panel(
    t("release"),
    h("p.quiet", {}, t("release.help")),
    isPending(found)
      ? h(
          "div.stack",
          { id: "pending" },
          found.releases.length > 0 && h("h3", {}, t("release.since")),
          changes(found.pending),
          h("div", {}, button(t("release.do"), release, "button", { id: "release" })),
        )
      : h(
          "p",
          { id: "unchanged" },
          t(found.releases.length ? "release.unchanged" : "release.nobody"),
        ),
    found.releases.toReversed().map(past),
  );
}
