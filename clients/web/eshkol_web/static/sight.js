// Whether all of something has been in the window, so that no key acts on what lies below it.

import { announce } from "./messages.js";
import { t } from "./words.js";

const SLACK = 8; // pixels: the padding of a last line
const OVERLAP = 70; // of what she has read stays in the window

/**
 * Gives a function that says whether she has had in sight everything from the first of `elements`
 * to the last. If not, it scrolls on to the rest, and says so.
 * @param {HTMLElement[]} elements
 * @returns {() => boolean}
 */
export function sight(elements) {
  const [first] = elements;
  let seen = 0; // how far down from the top of the first, with no gap

  /** The top and bottom of the window, measured from the top of the first. */
  function frame() {
    const start = first.getBoundingClientRect().top;
    const dialog = first.closest("dialog")?.getBoundingClientRect();
    const header = document.getElementById("top")?.getBoundingClientRect().bottom ?? 0;
    const [top, bottom] = dialog ? [dialog.top, dialog.bottom] : [Math.max(header, 0), innerHeight];
    const covered = document.getElementById("messages")?.getBoundingClientRect().top ?? bottom;
    return { start, top: top - start, bottom: Math.min(bottom, covered) - start };
  }

  function look() {
    if (!first.isConnected) return document.removeEventListener("scroll", look, true);
    const { top, bottom } = frame();
    if (top <= seen + SLACK) seen = Math.max(seen, bottom);
  }

  document.addEventListener("scroll", look, true);
  setTimeout(look); // once it is on the page
  return () => {
    look();
    const { start, top } = frame();
    const end = Math.max(...elements.map((one) => one.getBoundingClientRect().bottom)) - start;
    if (end <= seen + SLACK) return true;
    (first.closest("dialog") ?? window).scrollBy(0, seen - OVERLAP - top);
    announce(t("keys.unread"));
    return false;
  };
}
