// Fetches a class's answers from an LMS: by its address at first, and again for late ones.

import { button, field, form, h, redraw } from "../dom.js";
import { confirm } from "../dialog.js";
import { complain, said } from "../messages.js";
import { call } from "../api.js";
import { t } from "../words.js";
import { about, ask, reach, TYPED } from "./reaching.js";

/** @typedef {(name: string) => Promise<unknown>} Use opens the file that was fetched */

const NAMES = { canvas: "Canvas", moodle: "Moodle" };

/**
 * @param {?string} url
 * @param {Use} use
 */
async function pull(url, use) {
  try {
    if (url !== null) await ask("name", { url });
    const pulled = await reach("pull", { url }, url);
    if (!pulled) return;
    const { name, notices } = pulled;
    // The first only counts what came. Any other says who was left out.
    const told = notices.map((/** @type {string} */ words) => said(words));
    if (notices.length > 1 && !(await confirm(t("lms.pulled"), told, t("open"))))
      await call("discard", { name });
    else await use(name);
  } catch (error) {
    complain(error);
  }
}

/** @param {Use} use */
export function pullForm(use) {
  const url = h("input", { ...TYPED, id: "lms-address", placeholder: "https://" });
  const element = form(
    "form.stack",
    () => pull(url.value, use),
    h("h2", {}, t("lms.pull", NAMES)),
    h(
      "div.row.fields",
      {},
      field(t("lms.address"), url, "label.field.grow"),
      h("button", { id: "lms-pull" }, t("lms.fetch")),
    ),
  );
  element.hidden = true;
  about().then(({ canPull }) => (element.hidden = !canPull));
  return element;
}

/** @param {Use} use */
export function pullButton(use) {
  const element = h("span", { hidden: true });
  about().then(({ canPull, from }) => {
    if (!canPull || !from) return;
    const label = t("lms.again", { lms: from.lms });
    redraw(
      element,
      button(label, () => pull(null, use), "button", { id: "lms-again" }),
    );
    element.hidden = false;
  });
  return element;
}
