// Text boxes. What is typed and not yet saved survives leaving a view, a dialog or the page.

import { h } from "./dom.js";
import { state } from "./state.js";

/** Two classes can have the same questions and ids, so a draft belongs to one class. */
export const draftScope = () => `draft ${JSON.stringify([location.pathname, state.folder, state.file])} `;
const namesIn = (scope) => Object.keys(sessionStorage).filter((name) => name.startsWith(scope));
const read = (key) => JSON.parse(sessionStorage.getItem(draftScope() + key));

export function keepDraft(key, value) {
  if (value == null) sessionStorage.removeItem(draftScope() + key);
  else sessionStorage.setItem(draftScope() + key, JSON.stringify(value));
}

/** The drafts of the scope `from` go on to the open file, which is a newer download of it. */
export function carryDrafts(from) {
  for (const name of namesIn(from)) {
    const value = JSON.parse(sessionStorage[name]);
    sessionStorage.removeItem(name);
    keepDraft(name.slice(from.length), value);
  }
}

/** The view that is shown, so that a draft can lead back to it. */
export const here = { address: "" };

/** Comments and feedback that were typed and not saved. */
export const unsavedWords = () =>
  namesIn(draftScope())
    .map((name) => ({
      ...JSON.parse(sessionStorage[name]),
      discard: () => sessionStorage.removeItem(name),
    }))
    .filter((draft) => draft.isWords && draft.text.trim());

export { read as draftOf };
export const hasDrafts = () =>
  namesIn(draftScope()).some((name) => !name.startsWith(`${draftScope()}unticked`));

/** Names exactly these answers, so that what is typed or unticked for them can reach no others. */
export const keyFor = (question, indexes) =>
  indexes
    .map((index) => question.answers[index].key)
    .sort()
    .join("");

/** All of `indexes` but those that she has unticked: a draft must not reach them on her return. */
export function draftTicks(question, indexes, purpose) {
  const key = `unticked ${purpose} ${keyFor(question, indexes)}`;
  const name = (index) => question.answers[index].key;
  const unticked = new Set(read(key));
  const chosen = new Set(indexes.filter((index) => !unticked.has(name(index))));
  return Object.assign(chosen, {
    keep() {
      const names = indexes.filter((index) => !chosen.has(index)).map(name);
      keepDraft(key, names.length ? names : null);
    },
    forget: () => keepDraft(key, null),
  });
}

/** With dir="auto", Hebrew that begins with "ATP" would run from the left. */
export function box(name, attributes, value = "") {
  const element = h(name, { maxlength: 5000, autocomplete: "off", ...attributes });
  const turn = () => {
    const right = element.value.match(/[\u0590-\u08ff]+/g)?.length ?? 0;
    const left = element.value.match(/\p{Ll}{3,}/gu)?.length ?? 0;
    element.dir = right && 2 * right >= left ? "rtl" : element.value ? "auto" : "";
  };
  element.value = value;
  element.addEventListener("input", turn);
  turn();
  return element;
}

/**
 * A box that shows its draft, or else `saved`. `seen` is the revision that the draft began from,
 * so that saving it cannot replace a newer text unseen.
 */
export function draftBox(name, attributes, key, saved, revision) {
  const draft = read(key);
  const element = box(name, attributes, draft?.text ?? saved);
  element.seen = draft && draft.text.trim() !== saved ? draft.seen : revision;
  element.saved = saved;
  element.isOvertaken = Boolean(draft) && draft.saved !== saved;
  element.isChanged = () => element.value.trim() !== saved;
  // What she has typed since it was `sent` is not saved, and stays a draft.
  element.forget = (sent = element.value) => element.value === sent && keepDraft(key, null);
  element.keep = () =>
    keepDraft(
      key,
      element.isChanged()
        ? {
            text: element.value,
            seen: element.seen,
            saved: draft?.saved ?? saved,
            isWords: name === "textarea",
            ...here,
          }
        : null,
    );
  element.addEventListener("input", element.keep);
  element.keep();
  return element;
}
