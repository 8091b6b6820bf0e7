// Dialogs, which may stand on one another. The top one gets the keys.

import { button, h, redraw } from "./dom.js";
import { hush } from "./messages.js";
import { t } from "./words.js";

const messages = document.getElementById("messages");
const open = [];

export const topDialog = () => open.at(-1);
export const closeDialogs = () => [...open].forEach((dialog) => dialog.close());

/** Gives the dialog, with its `body` to fill. Set `press` on it to take keys. */
export function dialog(title, onClose = () => {}) {
  const opener = document.activeElement;
  const body = h("div.stack");
  const close = () => {
    if (!open.includes(shown)) return;
    open.splice(open.indexOf(shown), 1);
    element.close();
    // While a dialog is open, all that is outside it is out of reach.
    (topDialog()?.element ?? document.body).append(messages);
    element.remove();
    const heir = opener.isConnected ? opener : opener.id && document.getElementById(opener.id);
    if (heir) heir.focus({ preventScroll: true });
    onClose();
  };
  const heading = h("h2.grow", { id: `dialog-${open.length}` }, title);
  const element = h(
    "dialog",
    { "aria-labelledby": heading.id, tabindex: -1, onclose: close },
    h("div.row", {}, heading, button(t("close"), close, "button.plain")),
    body,
    messages,
  );
  const shown = { element, body, close, focus: () => element.focus({ preventScroll: true }) };
  hush();
  open.push(shown);
  document.body.append(element);
  element.showModal();
  shown.focus();
  return shown;
}

/** Resolves to the `value` of the option that she chooses, or to undefined if she closes it. */
export function choose(title, content, options) {
  return new Promise((resolve) => {
    const { body, close } = dialog(title, resolve);
    const option = ({ value, label, detail, id }) => {
      const pick = (event) => {
        if (event.detail > 1) return;
        resolve(value);
        close();
      };
      const words = [h("strong", {}, label), h("span.quiet", {}, detail)];
      return button(words, pick, "button.option", { id });
    };
    redraw(body, content, options.filter(Boolean).map(option));
  });
}

/** Resolves to whether she agreed. No button has the focus, so a stray Enter agrees to nothing. */
export function confirm(title, content, agree) {
  return new Promise((resolve) => {
    const { body, close } = dialog(title, () => resolve(false));
    const yes = (event) => {
      if (event.detail > 1) return; // the end of the double click that opened it
      resolve(true);
      close();
    };
    const buttons = [
      button(agree, yes, "button.primary", { id: "agree" }),
      button(t("cancel"), close),
    ];
    body.append(h("div.stack", {}, content), h("div.row", {}, buttons));
  });
}
