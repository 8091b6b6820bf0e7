// What this tab knows of the teacher's work. It changes only by the server's replies.

import { call, Refusal } from "./api.js";
import { announce, complain, saving } from "./messages.js";
import { language, t } from "./words.js";

const tab = crypto.randomUUID();
let asked = 0;
let accepted = 0;
const saves = new Set();

export const state = { questions: [] };
export const changed = () => dispatchEvent(new Event("workchange"));
export const questionOf = (key) => state.questions.find((question) => question.key === key);

/** A view's data, which is fetched again, one request at a time, whenever the work changes. */
export class Remote {
  value;
  error;
  #stamp;
  #loading;

  constructor(path, message = () => ({})) {
    Object.assign(this, { path, message });
  }

  get isFresh() {
    return !this.#loading && this.#stamp === this.#wanted();
  }

  /** What is known so far. */
  get() {
    if (!this.isFresh) this.#loading ??= this.#load();
    return this.value;
  }

  async fresh() {
    while (!this.isFresh) await (this.#loading ??= this.#load());
    return this.value;
  }

  retry() {
    this.#stamp = this.error = undefined;
    changed();
  }

  #wanted() {
    return JSON.stringify([state.revision, state.embedding, language(), this.message()]);
  }

  async #load() {
    const stamp = this.#wanted();
    try {
      const value = await call(this.path, { download: state.download, ...this.message() });
      Object.assign(this, { value, error: undefined });
    } catch (error) {
      this.error = error;
    }
    this.#stamp = stamp;
    this.#loading = undefined;
    changed();
  }
}

let newQuestion;

/** A question fetches its own grades, and so is built on this module. */
export const makeQuestionsWith = (make) => (newQuestion = make);

/** A reply leaves out the questions that still have these. */
const stamps = () => state.questions.map(({ stamp }) => stamp);

function accept({ questions = [], ...rest }, turn) {
  if (turn < accepted) return; // a later reply came first
  accepted = turn;
  const isNew = rest.download !== state.download || rest.file !== state.file;
  const known = questions.map((saved) =>
    ((!isNew && questionOf(saved.key)) || newQuestion(saved.key)).accept(saved),
  );
  Object.assign(state, rest, { questions: known });
  if (isNew) dispatchEvent(new Event("filechange"));
  else changed();
}

/** Take in what other tabs, the terminal and the reader have saved. */
export async function refresh() {
  const turn = ++asked;
  accept(await call("state", { known: stamps() }), turn);
}

/**
 * Do one of the session's actions, and give the reply, or null once the refusal is shown.
 * `seen` is the revision that the teacher acted on. `expects` names refusals to throw instead.
 */
export function act(action, question, values = {}, wishes = {}) {
  const save = send(action, question, values, wishes).finally(() => saves.delete(save));
  saves.add(save);
  return save;
}

export const isSaving = () => saves.size > 0;

/** Resolves, once the saves under way are over and shown, to whether they all succeeded. */
export async function allSaved() {
  const results = await Promise.allSettled(saves);
  await new Promise((resume) => setTimeout(resume));
  return results.every(({ value }) => value);
}

async function send(action, question, values, { seen, expects = [] }) {
  const message = {
    action,
    values,
    tab,
    known: stamps(),
    download: state.download,
    question: question?.key,
    seen: seen ?? (question ?? state).revision,
  };
  const before = JSON.stringify(state.undo);
  try {
    const reply = await saving(call("act", message));
    accept(reply.state, ++asked);
    if (!action.startsWith("history.") && state.undo && JSON.stringify(state.undo) !== before)
      announce(t("saved"), state.undo.words, state.undo);
    return reply;
  } catch (error) {
    if (!(error instanceof Refusal) || expects.includes(error.code)) throw error;
    complain(error, true);
    if (error.code !== "no_reply") await refresh().catch(() => {});
    return null;
  }
}
