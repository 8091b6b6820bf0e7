"""Feedback for several students: by profile, by rubric item and by kept group."""

from collections.abc import Callable, Sequence
from functools import partial

from eshkol import InputError
from eshkol_cli.console import say, shorten
from eshkol_cli.terminal import asking, together
from eshkol_marking.files.cells import counted
from eshkol_marking.session import feedback, groups
from eshkol_marking.session.question import OpenQuestion

_KEYS = """a 4,5 accepts proposals, or confirms members   x 2 takes out, or refuses
m 2 to 7 moves to entry 7 of the last list     s 1,2 splits off     j 7 joins entry 7
e edits the name and feedback     d discards the group     Enter goes back"""


def run(question: OpenQuestion) -> None:
    while True:
        shown = asking.as_shown(question)
        entries = _list(shown)
        if not (line := asking.ask("Open which (a number; /words to search; Enter to go on): ")):
            return
        with asking.saving():
            if line.startswith("/"):
                _keep(shown, question.search(line[1:]))
            elif entries:
                asking.one_of(entries, line)()


def _list(question: OpenQuestion) -> list[Callable[[], None]]:
    entries: list[Callable[[], None]] = []
    ids: dict[str, str] = {}  # kept groups, by their number in the list

    def entry(title: str, size: int, text: str, action: Callable[[], None]) -> None:
        entries.append(action)
        say(f"{len(entries):>3}  {title}: {counted(size, 'student')}")
        if text:
            say(f"       {shorten(text, 90)}", "dim")

    say()
    profiles, most = feedback.profiles(question), question.setup.profile_count
    for profile in [p for place, p in enumerate(profiles) if place < most or p.feedback]:
        readers = feedback.profile_readers(question, profile.missed)
        save = partial(feedback.set_profile, question, profile.missed)
        title = f"Profile, missing {', '.join(profile.missed) or 'nothing'}"
        entry(title, len(profile.indexes), profile.feedback, partial(_write, readers, save))
    for item in question.work().rubric or ():
        readers, text = (
            feedback.item_readers(question, item),
            question.work().item_feedback.get(item, ""),
        )
        save = partial(feedback.set_item, question, item)
        entry(f"All who miss {item}", sum(map(len, readers)), text, partial(_write, readers, save))
    if (blanks := feedback.blank_readers(question)) or question.work().blank_feedback:
        write = partial(_write, (blanks, []), partial(feedback.set_blank, question))
        entry("All who left it blank", len(blanks), question.work().blank_feedback, write)
    for kept in groups.kept(question):
        title = f"Kept group {kept.name}".strip() + (
            f" ({len(kept.proposed)} more proposed)" if kept.proposed else ""
        )
        entry(title, len(kept.members), kept.feedback, partial(_edit, question, kept.id, ids))
        ids[str(len(entries))] = kept.id
    for group in groups.suggested(question):
        title = f"Suggested group {group.name}".strip() + (
            "" if group.score is None else f", score {group.score:g}"
        )
        typical = question.rows[group.members[0]].answer
        entry(
            title,
            len(group.members),
            f'such as "{typical}"',
            partial(_keep, question, group.members, group.name),
        )
    if strays := groups.strays(question):
        say(
            f"     Like no group, so with no shared feedback: {counted(len(strays), 'answer')}",
            "dim",
        )
    if not entries:
        say("Groups are suggested once you have marked some answers.", "dim")
    return entries


def _write(readers: tuple[list[int], list[int]], save: Callable[[str], None]) -> None:
    sure, likely = map(len, readers)
    predicted = f", and {likely} more if their predictions hold" * bool(likely)
    say(f"It goes to {counted(sure, 'student')}{predicted}.")
    if text := asking.ask("Feedback (- removes it; Enter goes back): "):
        save("" if text == "-" else text)


def _keep(question: OpenQuestion, indexes: Sequence[int], offered: str = "") -> None:
    if not indexes:
        raise InputError("no answer has those words")
    chosen, refused = together.untick(question, indexes)
    name = asking.ask(f"Name (Enter for {offered or 'none'}): ") or offered
    text = asking.ask(f"Feedback (for {counted(len(chosen), 'student')}, and no others): ")
    if name or text:
        asking.with_overlap(partial(groups.keep, question, chosen, name, text, refused))


def _edit(question: OpenQuestion, key: str, ids: dict[str, str]) -> None:
    while True:
        question = asking.as_shown(question)
        if not (group := next((g for g in groups.kept(question) if g.id == key), None)):
            return
        say(f"\n{group.name or 'Kept group'}: {group.feedback or '(no feedback)'}", "bold")
        shown = together.show(question, [i for i in group.members if i not in group.changed])
        for title, indexes in (
            ("Members whose score has changed", group.changed),
            ("Proposed, and without the feedback so far", group.proposed),
        ):
            if indexes:
                say(f"{title}:", "cyan")
                shown += together.show(question, indexes, len(shown) + 1)
        say(_KEYS, "dim")
        if not (line := asking.ask("Do what (a, x, m, s, j, e, d): ")):
            return
        with asking.saving():
            _do(question, group, line, shown, ids)


def _do(
    question: OpenQuestion,
    group: groups.Kept,
    line: str,
    shown: list[list[int]],
    ids: dict[str, str],
) -> None:
    key, (which, _, target) = line[0].lower(), line[1:].partition("to")
    if key not in "axmsjed":
        raise InputError("begin with one of those letters")
    if key == "j":
        which, target = "", which
    if key in "mj" and target.strip() not in ids:
        raise InputError("name a kept group by its number in the last list")
    indexes = [index for place in asking.numbers(which, len(shown)) for index in shown[place]]
    students = counted(len(group.members), "student")
    if key == "a":
        asking.with_overlap(partial(groups.accept, question, group.id, indexes))
    elif key in "xs":
        {"x": groups.refuse, "s": groups.split}[key](question, group.id, indexes)
    elif key == "m":
        groups.move(question, ids[target.strip()], indexes)
    elif key == "j":
        _merge(question, group.id, ids[target.strip()])
    elif key == "e":
        name = asking.ask("Name (Enter keeps it): ")
        text = asking.ask(f"Feedback (for {students}; Enter keeps it; - removes it): ")
        words = "" if text == "-" else text or None
        asking.with_overlap(partial(groups.edit, question, group.id, name or None, words))
    elif key == "d" and asking.confirm(f"Discard it, and its feedback for {students}?"):
        groups.discard(question, group.id)


def _merge(question: OpenQuestion, key: str, into: str) -> None:
    texts = groups.merged_feedback(question, key, into)
    for number, text in enumerate(texts, 1):
        say(f"{number:>3}  {' '.join(text.split()) or '(no feedback)'}")
    if line := asking.ask("Which feedback do both groups get (a number; Enter goes back): "):
        asking.with_overlap(partial(groups.merge, question, key, into, asking.one_of(texts, line)))
