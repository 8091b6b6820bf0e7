// The language model that reads answers against the guide. Nothing is sent until she agrees.

import { call } from "./api.js";
import { confirm } from "./dialog.js";
import { button, h } from "./dom.js";
import { announce, complain, said } from "./messages.js";
import { refresh, state } from "./state.js";
import { t } from "./words.js";

export const agreeToSend = (words, note) =>
  confirm(t("reader.consent"), [said(words), note], t("reader.send"));

/** Why there is nothing to read. */
export function whyNothing(again = false) {
  const counted = state.questions.filter((one) => one.isCounted);
  if (!counted.some((one) => one.isSet)) return t("reader.nothing");
  if (again) return t("reader.noDoubt");
  return t(counted.every((one) => one.isSet) ? "reader.allRead" : "reader.restUnset");
}

/** Read what has no opinion yet, or the doubtful answers `again`, of one question or of all. */
export async function read(question, again = false) {
  const message = { download: state.download, question: question?.key, again };
  try {
    const plan = await call("reader/plan", message);
    if (!plan) return announce(whyNothing(again));
    if (!(await agreeToSend(plan.words, h("p.quiet", {}, t("reader.private"))))) return;
    await call("reader/start", { ...message, reader: plan.reader });
    await refresh();
  } catch (error) {
    complain(error);
  }
}

let followed;

/** Her marks may have made a second reading due, which she agreed to with the first. */
export function followMarks() {
  const stamp = state.mayReadAgain && !state.reading?.isRunning && state.revision;
  if (stamp === followed) return;
  followed = stamp;
  if (stamp === false) return;
  call("reader/follow", { download: state.download })
    .then((hasBegun) => hasBegun && refresh())
    .catch(() => {}); // the view shows why grading failed
}

/** The bar that stands over every view while the reader runs, and its summary afterwards. */
export function readerProgress() {
  const { done, total, outcome, isRunning, isStopped, again, error } = state.reading;
  const stop = () => call("reader/stop").then(refresh).catch(complain);
  const doing = isStopped ? "reader.stopping" : again ? "reader.progressAgain" : "reader.progress";
  const words = t(doing, { done, total });
  const told = [error && said(error, "strong"), ...outcome.map((one) => said(one, "span"))];
  return h(
    "div.row.reader",
    { id: "reading", "data-running": String(isRunning) },
    isRunning && h("progress", { value: !isStopped && done, max: total, "aria-label": words }),
    h("div.grow", {}, isRunning ? words : told.map((one) => one && h("p", {}, one))),
    !(isRunning || again) &&
      done < total &&
      button(t("reader.rest"), () => read(null), "button", { id: "read-rest" }),
    !(isRunning && isStopped) &&
      button(t(isRunning ? "reader.stop" : "close"), stop, "button", { id: "stop-reading" }),
  );
}
