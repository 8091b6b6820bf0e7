// A list of answers to tick. Equal answers with the same score share a line.

import { button, checkbox, h, redraw } from "./dom.js";
import { answerText, chip, flags, groupName, opener, times } from "./parts.js";
import { t } from "./words.js";

const PAGE = 50;
const EARLY = ["uncertain", "unsupported", "draft"]; // flags that tell her nothing of the answer

/**
 * `chosen` is the set of ticked indexes, which it changes. Ticks may only reach lines that are
 * shown, so a list that starts ticked is shown whole. `spans` has each answer's words to highlight.
 * A line is tagged with those of the kept `groups` that it is in.
 */
export function picker(question, indexes, chosen, wishes) {
  const { id, isBlind, opens, spans, onChange, groups = [] } = wishes;
  const memberships = groups.map((group) => new Set(group.members));
  const groupsOf = (index) => groups.filter((_, place) => memberships[place].has(index));
  const sameLine = (index) =>
    [question.answers[index].twin, question.scoreOf(index)?.score, groupsOf(index).map((one) => one.id)].join();
  const lines = [...Map.groupBy(indexes, sameLine).values()];
  // The list may have changed since she ticked. A tick that no line shows must not count.
  const ticked = new Set(lines.filter((line) => line.every((index) => chosen.has(index))).flat());
  for (const index of chosen) if (!ticked.has(index)) chosen.delete(index);
  const list = h("ul.list.picks");
  const more = button(t("more"), () => draw(shown + PAGE), "button", { id: `${id}-more` });
  const all = checkbox(false, {
    id: `${id}-all`,
    onchange: () => tick(lines.slice(0, shown).flat(), all.checked),
  });
  const boxes = new Map();
  let shown;

  function tick(some, isChosen) {
    for (const index of some) chosen[isChosen ? "add" : "delete"](index);
    chosen.keep?.();
    mirror();
    onChange?.();
  }

  function mirror() {
    for (const [members, box] of boxes) box.checked = members.every((index) => chosen.has(index));
    all.checked = [...boxes.values()].every((box) => box.checked);
  }

  function line(members) {
    const first = members.find((index) => question.marks.has(index)) ?? members[0];
    const box = checkbox(false, {
      id: `${id}-${first}`,
      onchange: () => tick(members, box.checked),
    });
    const found = !isBlind && question.scoreOf(first);
    boxes.set(members, box);
    return h(
      "li",
      {},
      h(
        "label.sample",
        {},
        box,
        !isBlind && chip(question, found),
        answerText(question, first, "span.answer", spans?.get(first)),
        times(members.length),
        groupsOf(first).map((group) => h("span.tag.member", {}, groupName(group))),
        flags(found?.reasons?.filter((why) => opens || !EARLY.includes(why)).slice(-1)),
      ),
      opens &&
        button(t("open"), opener(question, first, { line: members }), "button.plain", {
          id: `${id}-open-${first}`,
        }),
    );
  }

  function draw(count) {
    const lastChosen = lines.findLastIndex((members) => members.some((index) => chosen.has(index)));
    shown = chosen.shown = chosen.keep ? lines.length : Math.max(count, lastChosen + 1);
    boxes.clear();
    redraw(list, lines.slice(0, shown).map(line));
    more.hidden = lines.length <= shown;
    mirror();
  }

  draw(chosen.shown ?? PAGE); // the set outlives a redrawing, and so keeps the list's length
  const head = lines.length > 1 && h("label.tick.quiet", {}, all, t("tickAll"));
  return h("div.picker", {}, head, list, more);
}
