// What the start page offers on her own computer: her classes, and another model if one fails.

import { button, h, inline } from "../dom.js";
import { isolated, language, t } from "../words.js";

/**
 * @typedef {{key: string, name: string | string[], folder: string, time: number}} Recent
 * @typedef {{key: string, file: string | string[], model: string, cause: string, other: string}} Failure
 */

/**
 * @param {Recent[]} classes
 * @param {(key: string) => void} onChoose
 */
export function recentClasses(classes, onChoose) {
  const times = new Intl.DateTimeFormat(language(), { dateStyle: "medium", timeStyle: "short" });
  /** @param {Recent} one */
  function line({ key, name, folder, time }) {
    const place = h("bdi.answer", { dir: "ltr" }, folder);
    const detail = h("span.quiet", {}, times.format(1000 * time), " · ", place);
    return button([h("strong", {}, inline(name)), detail], () => onChoose(key), "button.option");
  }
  return (
    classes.length > 0 &&
    h("div.stack", { id: "recent" }, h("h2", {}, t("open.recent")), classes.map(line), h("h2", {}, t("open.another")))
  );
}

/**
 * @param {Failure} failure
 * @param {(isOther: boolean) => void} onChoose
 */
export function modelFailure({ file, model, cause, other }, onChoose) {
  const use = button(t(`model.use.${other}`), () => onChoose(true), "button.primary", {
    id: "other-model",
  });
  return h(
    "div.notice.stack",
    { id: "no-model", role: "alert" },
    h("p", {}, h("strong", {}, t(`model.failed.${model}`)), " ", inline(file)),
    h("p", {}, t("model.why", { site: isolated("huggingface.co") })),
    h("p.quiet.answer", { dir: "ltr" }, cause),
    h(
      "div.row",
      {},
      use,
      button(t("retry"), () => onChoose(false)),
    ),
  );
}
