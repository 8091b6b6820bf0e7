// The frame: which view is shown, and where keys go.

import { showAnswer } from "./answer.js";
import { closeDialogs, topDialog } from "./dialog.js";
import { button, follow, h, plain, select } from "./dom.js";
import { hasDrafts, here } from "./drafts.js";
import { travel } from "./history.js";
import { keyOf } from "./keys.js";
import { complain, hush } from "./messages.js";
import { link, prompt, questionName } from "./parts.js";
import { Question } from "./question.js";
import { followMarks, readerProgress } from "./reader.js";
import { makeQuestionsWith, questionOf, refresh, state } from "./state.js";
import { answersView } from "./views/answers.js";
import { examView } from "./views/exam.js";
import { feedbackView } from "./views/feedback.js";
import { markView } from "./views/mark.js";
import { openView } from "./views/open.js";
import { resultsView } from "./views/results.js";
import { scoringView } from "./views/scoring.js";
import { studentsView, studentView } from "./views/students.js";
import { teamView } from "./views/team.js";
import { teamMarkView } from "./views/team-mark.js";
import { language, setLanguage, t } from "./words.js";

// A view gives an `element`, and may have `update`, `press`, `focus`, `shows` and `travelled`.
const VIEWS = {
  exam: examView,
  mark: (question) => (state.hasTeam ? teamMarkView : markView)(question),
  team: teamView,
  students: studentsView,
  student: studentView,
  results: resultsView,
};
const QUESTION_VIEWS = { scoring: scoringView, feedback: feedbackView, answers: answersView };
const TABS = ["exam", "mark", "feedback", "answers", "students", "results"];
const POLL_MS = 700;
const OPENING_POLL_MS = 100;
const [top, banner, main] = ["top", "banner", "view"].map((id) => document.getElementById(id));
const isMarker = () => state.person?.role === "marker";
const tabs = () => (isMarker() ? ["mark"] : state.hasTeam ? TABS.toSpliced(2, 0, "team") : TABS);
let view = {};
let viewName, lastQuestion, poll;

async function route() {
  const address = location.hash;
  const [name, search] = address.slice(1).split("?");
  const query = new URLSearchParams(search);
  let question = questionOf(query.get("question"));
  let next = [VIEWS, QUESTION_VIEWS].some((views) => Object.hasOwn(views, name)) ? name : "exam";
  if (next === "team" && !state.hasTeam) next = "exam";
  if (state.file && !isMarker() && next in QUESTION_VIEWS)
    question ??=
      questionOf(lastQuestion) ??
      state.questions.find((one) => one.isCounted) ??
      state.questions[0];
  if (question && !question.isSet) next = "scoring";
  await question?.load();
  if (address !== location.hash) return;
  viewName = isMarker() ? "mark" : state.file ? next : "open";
  lastQuestion = question?.key ?? lastQuestion;
  here.address = viewName in QUESTION_VIEWS ? question.link(viewName) : address;
  view = { ...VIEWS, ...QUESTION_VIEWS, open: openView }[viewName](question, query);
  document.title = `${t(`tab.${viewName}`)} · ${t("eshkol")}`;
  closeDialogs();
  main.replaceChildren(
    ...[viewName in QUESTION_VIEWS ? heading(question) : [], view.element].flat(),
  );
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  update();
  view.focus?.();
}

function heading(question) {
  const label = (one) => h("span", {}, questionName(one)).textContent;
  const list = select(
    state.questions.map((one) => [one.key, label(one)]),
    question.key,
    {
      id: "question",
      "aria-label": t("question"),
      onchange: () => (location.hash = questionOf(list.value).link(viewName)),
    },
  );
  return h(
    viewName === "scoring" ? "div.heading.narrow" : "div.heading",
    {},
    h("h1.grow", {}, questionName(question)),
    state.questions.length > 1 && list,
    viewName !== "scoring" && prompt(question),
  );
}

function update() {
  const current = { student: "students", scoring: "exam" }[viewName] ?? viewName;
  const tab = (name) =>
    link(t(`tab.${name}`), name === "exam" ? "#" : `#${name}`, "a", {
      id: `tab-${name}`,
      onclick: hush,
      "aria-current": name === current && "page",
    });
  const step = (way) =>
    button(t(way), () => go(way), "button.plain", {
      id: way,
      disabled: !state[way],
      title: state[way] && plain(state[way].words),
    });
  const other = language() === "he" ? "en" : "he";
  const logo = h("img", {
    src: new URL("icon.svg", import.meta.url),
    alt: "",
    width: 26,
    height: 26,
  });
  follow(top, [language(), current, state.file, state.hasTeam, state.undo, state.redo], () => [
    link([logo, t("eshkol")], "#", "a.brand"),
    h("nav", { "aria-label": t("steps") }, state.file && tabs().map(tab)),
    state.file && !isMarker() && [step("undo"), step("redo")],
    state.person && link(t("courses.back"), "/", "a.button", { id: "courses" }),
    button(t("otherLanguage"), () => translate(other), "button.plain", {
      id: "language",
      lang: other,
    }),
  ]);
  follow(banner, [language(), state.reading], () => state.reading && readerProgress());
  followMarks();
  clearTimeout(poll);
  if (state.isOpening) poll = setTimeout(catchUp, OPENING_POLL_MS);
  else if (state.reading?.isRunning || state.embedding) poll = setTimeout(catchUp, POLL_MS);
  view.update?.();
}

async function translate(code) {
  await setLanguage(code);
  await refresh().then(route).catch(complain);
}

const go = (way) =>
  travel(way, { asks: !(way === "undo" && state.undo && view.shows?.(state.undo)) });
const catchUp = () => refresh().catch(() => {});
const show = () => route().catch(complain);

makeQuestionsWith((key) => new Question(key));
await setLanguage();

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  const isCommand = event.ctrlKey || event.metaKey || event.altKey;
  // A key that is held down would mark answers unread.
  if (isTyping || isCommand || event.defaultPrevented || event.repeat) return;
  if (event.key === "Enter" && target.matches("a, button, summary")) return;
  const key = keyOf(event);
  const receiver = topDialog() ?? view;
  if (receiver.press?.(key)) event.preventDefault();
  else if (receiver === view && state.file && !isMarker() && (key === "u" || key === "r"))
    go(key === "u" ? "undo" : "redo");
});

addEventListener("hashchange", show);
addEventListener("filechange", show);
addEventListener("workchange", update);
addEventListener("focus", catchUp);
addEventListener("openanswer", ({ detail }) => showAnswer(...detail).catch(complain));
addEventListener("undostep", ({ detail }) => travel("undo", { step: detail, asks: false }));
addEventListener("travelled", ({ detail }) =>
  viewName === "scoring" ? show() : view.travelled?.(detail),
);
addEventListener("beforeunload", (event) => hasDrafts() && event.preventDefault());
await refresh().catch(complain);
