// Setting up a language model: its address, its model, and three answers read before the rest.

import { call } from "./api.js";
import { dialog } from "./dialog.js";
import { button, checkbox, field, form, h, redraw, select, text, ticked } from "./dom.js";
import { complain, explain, said } from "./messages.js";
import { whyNothing } from "./reader.js";
import { refresh, state } from "./state.js";
import { t } from "./words.js";

const USUAL = { Ollama: "http://127.0.0.1:11434/v1", "LM Studio": "http://127.0.0.1:1234/v1" };

/**
 * @typedef {string | string[]} Words
 * @typedef {{ answer: Words, score: number, top: number, reason: Words }} Opinion
 * @typedef {{ opinions: Opinion[], notices: Words[], key: ?Words, reader: string }} Trial
 */

/** Resolves when the dialog closes. */
export async function setUpReader() {
  const last = await call("reader/last").catch(complain);
  if (last) await new Promise((resolve) => show(last, () => resolve(null)));
}

/**
 * @param {{ url: string, model: string, hasKey: boolean }} last
 * @param {() => void} onClose
 */
function show(last, onClose) {
  const { body, close } = dialog(t("endpoint.title"), onClose);
  const typed = { dir: "ltr", autocomplete: "off", spellcheck: "false", oninput: edited };
  const url = h("input", { ...typed, id: "endpoint", required: true, value: last.url });
  const key = h("input", { ...typed, id: "endpoint-key", type: "password" });
  const keepsKey = checkbox(true);
  const keyNote = h("p.quiet");
  const [models, tried] = [h("div.stack"), h("div.stack", { id: "tried", "aria-live": "polite" })];
  const { download } = /** @type {{ download?: number }} */ (state);
  let turn = 0; // a reply to what she has since changed is dropped

  function edited() {
    turn++;
    redraw(keyNote, last.hasKey && url.value === last.url && !key.value && t("endpoint.hasKey"));
    redraw(models);
    redraw(tried);
  }

  /**
   * @param {HTMLElement} place
   * @param {string} waiting
   * @param {string} path
   * @param {object} message
   * @param {(reply: any) => unknown} draw
   */
  async function step(place, waiting, path, message, draw) {
    const own = ++turn;
    redraw(tried);
    redraw(place, h("div.row", {}, h("progress", { "aria-label": waiting }), waiting));
    const content = await call(path, { url: url.value, key: key.value, ...message }).then(
      draw,
      (error) => h("p.notice", { role: "alert" }, explain(error)),
    );
    if (own !== turn) return;
    redraw(place, content);
    place.lastElementChild?.scrollIntoView({ block: "center" });
  }

  /** @param {{ models: string[], where: Words }} listed */
  function chooser({ models: names, where }) {
    function onchange() {
      turn++;
      redraw(tried);
      tryIt.disabled = false;
    }
    const options = names.map((name) => [name, name]);
    const model = select(options, last.model, { id: "model", dir: "ltr", onchange });
    const tryIt = button(t("endpoint.try"), run, "button", { id: "try" });
    async function run() {
      const message = { download, model: model.value, keeps_key: keepsKey.checked };
      tryIt.disabled = true;
      await step(tried, t("endpoint.trying"), "reader/try", message, trial);
      tryIt.disabled = false;
      await refresh().catch(complain);
    }
    return [
      said(where, "p.notice"),
      h("p.quiet", {}, t("endpoint.sends"), " ", t("reader.private")),
      h("div.row.fields", {}, field(t("endpoint.model"), model, "label.field.grow"), tryIt),
    ];
  }

  /** @param {Trial} tried */
  function trial({ opinions, notices, key: kept, reader }) {
    const start = () =>
      call("reader/start", { download, again: false, reader })
        .then(refresh)
        .then(close, complain);
    /** @param {Opinion} opinion */
    const one = ({ answer, score, top, reason }) => [
      text(answer),
      h(
        "div.opinion.stack",
        {},
        h("strong", {}, t("endpoint.score", { score: Number(score.toFixed(1)), top })),
        text(reason),
      ),
    ];
    const agree = button(t("reader.rest"), start, "button.primary", { id: "agree" });
    return [
      opinions.map((opinion) => [h("hr"), one(opinion)]),
      h("hr"),
      notices.length ? notices.map((words) => said(words)) : h("p", {}, whyNothing()),
      kept && said(kept, "p.quiet"),
      h("div.row", {}, opinions.length > 0 && agree, button(t("close"), close)),
    ];
  }

  const usual = Object.entries(USUAL).map(([name, address]) =>
    button(name, () => {
      [url.value, key.value] = [address, ""];
      edited();
    }),
  );
  const list = () => void step(models, t("endpoint.listing"), "reader/models", {}, chooser);
  const address = form(
    "form.stack",
    list,
    h("p", {}, t("endpoint.help")),
    h("div.row.fields", {}, field(t("endpoint.address"), url, "label.field.grow"), usual),
    field(t("endpoint.key"), key),
    keyNote,
    ticked(keepsKey, t("endpoint.keepKey")),
    h("div", {}, h("button", { id: "list-models" }, t("endpoint.list"))),
  );
  redraw(body, address, models, tried);
  edited();
  url.focus();
}
