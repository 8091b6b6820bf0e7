// Builds elements. Strings only ever become text nodes, so an answer is never read as HTML.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** `name` may carry classes, as "p.quiet". Children that are false, null or "" are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = fill(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const LINES = { u: "\u0332", s: "\u0336" };
const LINED = /[\u0332\u0336]/g;

/** Underlines and strike-outs come as a sign after each letter, which fonts place badly. */
function withLines(words) {
  if (words.search(LINED) < 0) return words;
  const runs = [];
  for (const letter of words.match(/.\p{M}*/gsu)) {
    const tags = Object.keys(LINES).filter((tag) => letter.includes(LINES[tag]));
    if (runs.at(-1)?.tags.join() !== tags.join()) runs.push({ tags, run: "" });
    runs.at(-1).run += letter.replace(LINED, "");
  }
  return runs.map(({ tags, run }) => tags.reduce((inner, tag) => h(tag, {}, inner), run));
}

/**
 * A text as direction.py gives it: a string, or right-to-left parts with formulas between.
 * `spans` are the starts and ends, in code points, of what should stand out.
 */
export function text(value, name = "p.answer", attributes = {}, spans = []) {
  let done = 0;
  function highlight(part) {
    const letters = [...part];
    const start = done;
    done += letters.length;
    const inside = spans.flat().filter((place) => place > start && place < done);
    const cuts = [...new Set([start, ...inside, done])].sort((a, b) => a - b);
    return cuts.slice(0, -1).map((cut, turn) => {
      const piece = letters.slice(cut - start, cuts[turn + 1] - start).join("");
      const isMarked = spans.some(([from, to]) => from <= cut && cut < to);
      return isMarked ? h("mark", {}, withLines(piece)) : withLines(piece);
    });
  }
  const parts = [value].flat().map(spans.length ? highlight : (part) => withLines(String(part)));
  return h(
    name,
    { dir: typeof value === "string" ? "ltr" : "rtl", ...attributes },
    parts.map((part, place) => (place % 2 ? h("bdi", { dir: "ltr" }, part) : part)),
  );
}

export const inline = (value) => text(value, "bdi");
export const plain = (value) => [value].flat().join("");

export const field = (label, control, name = "label.field") =>
  h(name, {}, h("span", {}, label), control);

export const checkbox = (checked, attributes = {}) =>
  h("input", { type: "checkbox", checked, ...attributes });

export const ticked = (control, ...label) => h("label.tick", {}, control, h("span", {}, label));

export const keyed = (label, key) => [label, " ", h("kbd", {}, key)];

export const button = (label, onclick, name = "button", attributes = {}) =>
  h(name, { type: "button", onclick, ...attributes }, label);

export const panel = (title, ...content) =>
  h("section.panel.stack", {}, h("h2", {}, title), content);

export const table = (headers, rows, name = "table") =>
  h(
    name,
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headers.map((header) => h("th", { scope: "col" }, header)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((cells) =>
        h(
          "tr",
          {},
          cells.map((cell) => h("td", {}, cell)),
        ),
      ),
    ),
  );

/** It is not sent again while it is being sent. Ctrl+Enter sends it from a text area. */
export function form(name, onsubmit, ...children) {
  const element = h(name, {}, children);
  let isSending = false;
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    await Promise.resolve(onsubmit()).finally(() => (isSending = false));
  });
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  });
  return element;
}

/** `options` are pairs of a value and its label. */
export function select(options, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}

/** Replace the content. What has an id keeps the focus and the caret, or stays open. */
export function redraw(container, ...children) {
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  const open = [...container.querySelectorAll("details[open][id]")];
  container.replaceChildren(...present(children));
  for (const { id } of open) document.getElementById(id)?.setAttribute("open", "");
  const heir = focused?.id && document.getElementById(focused.id);
  if (!heir) return;
  heir.focus({ preventScroll: true });
  if (focused.selectionStart != null)
    heir.setSelectionRange(focused.selectionStart, focused.selectionEnd);
}

const drawn = new WeakMap();

/** Redraw only if `data` differs, since a redrawn button loses a click that has begun. */
export function follow(container, data, draw) {
  const now = JSON.stringify(data, (_, value) => (value === undefined ? "\0" : value)); // not null
  if (drawn.has(container) && drawn.get(container) === now) return;
  drawn.set(container, now);
  redraw(container, draw());
}
