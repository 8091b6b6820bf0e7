// How much is left, how far the scores can be trusted, and what to do once the queue is empty.

import { button, checkbox, field, h, select, ticked } from "../dom.js";
import { said } from "../messages.js";
import { link, questionName, sample } from "../parts.js";
import { act, questionOf, state } from "../state.js";
import { knows, likely, percent, t } from "../words.js";

const TARGETS = [0.8, 0.85, 0.9, 0.95, 0.98];
const MAX_ANSWERS = 6;

export function progress(queue, question, scope, rest) {
  const stopped = () => dispatchEvent(new Event("hashchange"));
  const standing = queue.questions.find((one) => one.key === question.key);
  if (!standing) return null;
  const spot = question.spotChecks.length;
  return h(
    "div.panel.stack",
    {},
    h("h2", {}, t(queue.isExams ? "left.exam" : "left")),
    h("p", {}, h("strong.estimate", { id: "left" }, t("about", { n: Math.max(queue.left, 1) }))),
    h("p.quiet", { id: "marked" }, t("markedOf", { n: question.covered, all: question.size })),
    // A running figure would tell her what had been predicted.
    spot > 0 && h("p", {}, t("spot.left", { n: spot })),
    spot > 0 &&
      h(
        "div",
        {},
        button(t("spot.stop"), () => act("spot.stop", question).then(stopped), "button.plain"),
      ),
    !spot && !scope && h("p", {}, t("settledOf", queue.students)),
    !spot && !state.exam.sides_only && [agreement(standing), target(question, rest)],
    !spot && notices(question, standing),
    link(t("scoring.change"), question.link("scoring"), "a.quiet"),
  );
}

/** What the grader has to say, and how often the reader agreed with her. */
function notices(question, { notices: told, reader }) {
  const notice = ({ kind, code, fields, indexes }) => {
    const key = [`notice.${code}`, `notice.${kind}`].find(knows);
    if (!key || !indexes.length || !question.answers)
      return key && h("p.notice", {}, t(key, fields));
    const id = `${kind}-${question.key}-${indexes[0]}`;
    const lines = indexes.slice(0, MAX_ANSWERS).map((index) => sample(question, index, id));
    return h("details.notice", { id }, h("summary", {}, t(key, fields)), h("ul", {}, lines));
  };
  const agreed = reader?.compared_count > 0 && {
    n: reader.agreed_count,
    all: reader.compared_count,
  };
  return [agreed && h("p.quiet", {}, t("reader.agreed", agreed)), told.map(notice)];
}

function agreement({ overall, isPredicted }) {
  if (!overall) return null;
  if (!isPredicted) return h("p", {}, t("nonePredicted"));
  return h(
    "p.agreement",
    {},
    t("agreement", { share: percent(overall.estimate) }),
    " ",
    h("span.quiet", {}, `(${likely(overall)})`),
  );
}

function target(question, rest = () => {}) {
  const shares = [...new Set([...TARGETS, question.target])].sort();
  const options = shares.map((share) => [share, t("target.share", { share: percent(share) })]);
  const id = `target-${question.key}`;
  const share = select(options, question.target, { id });
  const atLeast = checkbox(question.atLeast, { id: `${id}-least` });
  function save() {
    rest(); // or the next digit would change the list
    act("scheme.set_target", question, {
      target: Number(share.value),
      at_least: atLeast.checked,
    });
  }
  return h(
    "div.stack",
    { onchange: save },
    field(t("target"), share),
    ticked(atLeast, t("target.atLeast")),
  );
}

export function finished(queue, scope, skipped, unskip) {
  const unset = (scope ? [scope] : state.questions).filter((one) => one.isCounted && !one.isSet);
  const isDone = !skipped && !unset.length;
  const toSet = (question) =>
    h("p", {}, link([t("scoring.set"), " · ", questionName(question)], question.link("scoring")));
  const isMore = scope && state.questions.length > 1;
  return [
    h("h2", { id: isDone && "done" }, t(isDone ? "done" : "done.almost")),
    skipped > 0 && h("div", {}, button(t("unskip", { n: skipped }), unskip, "button.primary")),
    unset.map(toSet),
    !scope && h("p", {}, t("settledOf", queue.students)),
    isDone && queue.risk && said(queue.risk, "p.risk"),
    h(
      "div.row",
      {},
      link(
        t("go.feedback"),
        scope?.link("feedback") ?? "#feedback",
        isDone ? "a.button.primary" : "a.button",
      ),
      isMore ? link(t("go.exam"), "#") : link(t("go.results"), "#results"),
    ),
    queue.questions.filter((one) => one.overall).map(outcome),
  ];
}

function outcome(standing) {
  const question = questionOf(standing.key);
  const draw = (count) =>
    button(t("spot.draw", { n: count }), () => act("spot.start", question, { count }));
  const canCheck = standing.spotOffers.length > 0 && [
    h("p.quiet", {}, t("spot.help")),
    h("div.row", {}, standing.spotOffers.map(draw)),
  ];
  return h(
    "div.stack.outcome",
    {},
    state.questions.length > 1 && h("h3", {}, questionName(question)),
    agreement(standing),
    notices(question, standing),
    standing.spotCheck && said(standing.spotCheck, "p.notice.spot"),
    canCheck &&
      h(
        "details",
        {
          id: `check-${question.key}`,
          open: state.questions.length === 1 || Boolean(standing.spotCheck),
        },
        h("summary", {}, t("outcome.more")),
        h("div.stack", {}, !state.exam.sides_only && target(question), canCheck),
      ),
  );
}
