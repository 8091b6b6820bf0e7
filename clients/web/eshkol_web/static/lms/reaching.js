// Calls that reach the LMS. They show their progress, and ask her for whatever Eshkol lacks.

import { call, Refusal } from "../api.js";
import { dialog } from "../dialog.js";
import { checkbox, field, form, h, redraw, ticked } from "../dom.js";
import { explain, said } from "../messages.js";
import { state } from "../state.js";
import { isolated, t } from "../words.js";

const POLL_MS = 500;
const LACKS = ["lms_no_token", "lms_dead_token", "lms_connect", "lms_unnamed"];
export const TYPED = { dir: "ltr", autocomplete: "off", spellcheck: "false", required: true };

/** @typedef {{ lms: string, address: string }} Origin */

/**
 * @param {string} path
 * @param {object} message
 * @returns {Promise<any>}
 */
export const ask = (path, message = {}) =>
  call(`lms/${path}`, { download: /** @type {any} */ (state).download, ...message });

let known = { file: "", about: Promise.resolve({ canPull: false, from: null }) };

/** @returns {Promise<{ canPull: boolean, from: ?Origin }>} */
export function about() {
  const { download, file: name } = /** @type {any} */ (state);
  const file = JSON.stringify([download, name]);
  if (known.file !== file) {
    const failed = () => ((known.file = ""), { canPull: false, from: null });
    known = { file, about: ask("about").catch(failed) };
  }
  return known.about;
}

/**
 * @param {string} words
 * @param {?number[]} progress
 */
export function bar(words, progress = null) {
  const [done, total] = progress ?? [];
  return [
    h("p", {}, words, " ", total && t("lms.progress", { done, total })),
    h("progress", { value: done || null, max: total, "aria-label": words }),
  ];
}

/**
 * Resolves to the reply, or to null if she gives up. `url` is null for the open file's own.
 * @param {string} path
 * @param {object} message
 * @param {?string} url
 * @returns {Promise<any>}
 */
export async function reach(path, message, url) {
  const job = crypto.randomUUID();
  let isWanted = true;
  const { body, close } = dialog(t(`lms.${path}.busy`), () => (isWanted = false));
  const show = (progress = null) => redraw(body, bar(t("lms.reading"), progress));
  const timer = setInterval(() => ask("progress", { job }).then(show, () => {}), POLL_MS);
  show();
  const reply = await ask(path, { job, ...message }).catch((error) => error);
  clearInterval(timer);
  if (!isWanted) {
    if (reply.name && !(reply instanceof Error)) await call("discard", { name: reply.name });
    return null;
  }
  close();
  if (!(reply instanceof Error)) return reply;
  if (!(reply instanceof Refusal) || !LACKS.includes(/** @type {any} */ (reply).code)) throw reply;
  return (await letIn(reply, url)) ? reach(path, message, url) : null;
}

/**
 * Resolves to whether she has given what was lacking.
 * @param {any} refusal
 * @param {?string} url
 */
async function letIn(refusal, url) {
  const { site, how, link, canKeep } = await ask("needs", { url });
  return new Promise((resolve) => {
    const { body, close } = dialog(t("lms.access"), () => resolve(false));
    const token = h("input", { ...TYPED, id: "lms-token", type: "password" });
    const address = h("input", { ...TYPED, id: "lms-named" });
    const keep = checkbox(true, { id: "lms-keep" });
    const failure = h("div", { role: "alert" });
    const isUnnamed = refusal.code === "lms_unnamed";

    async function submit() {
      try {
        if (isUnnamed) await ask("name", { url: address.value, is_push: true });
        else if (!link)
          await ask("give_token", { url, token: token.value, keep: canKeep && keep.checked });
        resolve(true);
        close();
      } catch (error) {
        redraw(failure, h("p.notice", {}, explain(error)));
      }
    }

    const byLink = () => [
      h("p", {}, t("lms.connect.help", { site: isolated(site) })),
      h("div", {}, h("a.button", { href: link, target: "_blank" }, t("lms.connect"))),
    ];
    const byToken = () => [
      said(refusal.words),
      refusal.code === "lms_dead_token" && said(how),
      field(t("lms.token"), token),
      canKeep ? ticked(keep, t("lms.keep")) : h("p.quiet", {}, t("lms.kept")),
    ];
    const byAddress = () => [said(refusal.words), field(t("lms.named"), address)];
    const go = h("div", {}, h("button.primary", { id: "agree" }, t("lms.go")));
    const asked = (isUnnamed ? byAddress : link ? byLink : byToken)();
    redraw(body, form("form.stack", submit, asked, failure, go));
    body.querySelector("input")?.focus();
  });
}
