// Chooses a file: the first one, an example, a newer download, or an earlier class.

import { call, Refusal } from "../api.js";
import { confirm, dialog } from "../dialog.js";
import { button, follow, h, redraw } from "../dom.js";
import { carryDrafts, draftScope } from "../drafts.js";
import { pullButton, pullForm } from "../lms/pull.js";
import { complain, said, saving } from "../messages.js";
import { refresh, state } from "../state.js";
import { isolated, t } from "../words.js";
import { askColumns } from "./columns.js";
import { modelFailure, recentClasses } from "./start.js";

const POLL_MS = 500;
const MARKS = ".eshkol.json";

/** A copy that `use` does not open is removed again. */
async function withFile(receive, use) {
  const name = await saving(receive).catch(complain); // which clears the last file's refusal
  if (!name) return;
  await use(name).catch(complain);
  await call("discard", { name }).catch(() => {});
}

export async function open(name, isCorrecting = false) {
  let found = await call("look", { name });
  if (!found.columns.length && found.error) throw new Refusal({ words: found.error });
  if (isCorrecting || found.error || found.unclear.length || (found.isUnsure && !found.earlier))
    found = await askColumns(name, found);
  if (!found) return;
  const ask = (title, help, agree) =>
    confirm(title, [h("p", {}, help), found.news && said(found.news)], agree);
  const { earlier, chosen: roles } = found;
  const carries =
    Boolean(earlier) &&
    !isCorrecting &&
    (await ask(t("open.same"), t("open.same.help", { file: isolated(earlier) }), t("open.carry")));
  if (!carries && !isCorrecting && !state.person && (earlier || state.file)) {
    const [title, help] = earlier
      ? ["open.afresh", "open.afresh.help"]
      : ["open.other", "open.other.help"];
    if (!(await ask(t(title), t(help), t("open")))) return;
  }
  const drafts = state.file && (carries || state.person) && draftScope();
  await withModel(() => opening("open", { name, roles, carry_on: carries }, drafts));
}

/** If the model cannot be had, she may try again, or take the other one. */
async function withModel(attempt) {
  try {
    await attempt();
  } catch (error) {
    const failure = error.code === "model_not_loaded" && !state.person && (await call("start")).failure;
    if (!failure) throw error;
    const isOther = await new Promise((resolve) => {
      const { body, close } = dialog(t("opening"), resolve);
      redraw(
        body,
        modelFailure(failure, (choice) => close(resolve(choice))),
      );
    });
    if (isOther === undefined) return;
    await call("again", { key: failure.key, other_model: isOther });
    await withModel(attempt);
  }
}

/** The `drafts` of the class that was open go on to this file. */
async function opening(path, message, drafts) {
  const shown = dialog(t("opening"));
  const timer = setInterval(async () => {
    const { progress } = await call("state").catch(() => ({}));
    redraw(shown.body, openingBar(progress));
  }, POLL_MS);
  try {
    await call(path, { download: state.download, ...message });
    location.hash = "";
    await refresh();
    if (drafts) carryDrafts(drafts);
  } finally {
    clearInterval(timer);
    shown.close();
  }
}

/** There is no progress to tell while the model is being loaded. */
function openingBar(progress) {
  const [step = "help", done, total] = progress ?? [];
  const words = t(`opening.${step}`, { done, total });
  return [
    h("p", {}, words),
    h("progress", { value: done || null, max: total, "aria-label": words }),
  ];
}

const upload = (file, name = file.name) => call(`upload?${new URLSearchParams({ name })}`, file);

function chooser(attributes, label, use, name) {
  const input = h("input", { type: "file", hidden: true, ...attributes });
  input.addEventListener("change", async () => {
    if (input.files.length) await use([...input.files]);
    input.value = "";
  });
  return [button(label, () => input.click(), name), input];
}

const openPulled = (name) => withFile(name, open);
export const pullAgain = () => pullButton(openPulled);

export const fileButton = (label, name) =>
  chooser({ id: "file" }, label, ([file]) => withFile(upload(file), open), name);

/** A browser gives no way from a file to the marks file beside it, so she may choose both. */
function learn(files) {
  const marks = files.find((file) => file.name.endsWith(MARKS));
  const answers = files.find((file) => file !== marks);
  if (!answers) return complain(new Refusal({ words: t("earlier.help") }));
  return withFile(upload(answers), (name) => {
    const start = () => opening("learn", { name });
    // Last year's file may have had this year's name, so the marks take the name of its copy.
    return marks && name !== state.file ? withFile(upload(marks, name + MARKS), start) : start();
  });
}

export const earlierButton = () =>
  chooser({ id: "earlier-file", multiple: true }, t("earlier.choose"), learn);

export function openView() {
  const element = h("div");
  const update = () =>
    follow(element, state.isOpening && [state.progress], () =>
      state.isOpening
        ? h("div.panel.stack.narrow", {}, h("h1", {}, t("opening")), openingBar(state.progress))
        : startPage(),
    );
  return { element, update };
}

function startPage() {
  const offers = h("div.stack", { hidden: true });
  const again = (key, isOther = false) =>
    withFile(call("again", { key, other_model: isOther }), open);
  function offer({ failure, recent }) {
    const failed = failure && modelFailure(failure, (isOther) => again(failure.key, isOther));
    redraw(offers, failed, recentClasses(recent, again));
    offers.hidden = !offers.childElementCount;
  }
  if (!state.person) call("start").then(offer, complain);
  const example = (name) =>
    button(t(`example.${name}`), () => withFile(call("example", { name }), open));
  function ondrop(event) {
    event.preventDefault();
    if (event.dataTransfer.files.length) withFile(upload(event.dataTransfer.files[0]), open);
  }
  return h(
    "div.panel.stack.narrow",
    { ondrop, ondragover: (event) => event.preventDefault() },
    h("h1", {}, t("open.title")),
    offers,
    h("p", {}, t(state.person ? "open.help.course" : "open.help")),
    h("p", {}, t("open.moodle", { lms: "Moodle", format: "HTML" })),
    h("div", {}, fileButton(t("open.choose"), "button.primary")),
    state.folder && h("p.quiet", {}, t("open.folder"), " ", h("bdi", { dir: "ltr" }, state.folder)),
    pullForm(openPulled),
    h("h2", {}, t("open.example")),
    h("div.row", {}, state.examples.map(example)),
  );
}
