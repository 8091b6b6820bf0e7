"""Versions 1 and 2 carried feedback to similar answers. Whoever was given it keeps it, by name."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from eshkol_common.text import flat_key
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ClassFile, FileError, Row
from eshkol_marking.files.writer import SUFFIXES
from eshkol_marking.record import version2
from eshkol_marking.record.scopes import Accepted, KeptGroup, QuestionWork, flat_text_key

_Words = tuple[str, str]  # a group's name and feedback
_Members = dict[str, float | None]  # each with the score that it had when it got the feedback


def latest_output(old: version2.File, marks_file: Path, source: Path | None) -> ClassFile | None:
    """The newest graded output that names this marks file, and lies beside it or the input."""
    questions = old.questions.values()
    if not any(q.notes or any(mark.feedback for mark in q.marks.values()) for q in questions):
        return None
    folders = {path.resolve().parent for path in (marks_file, source) if path}
    paths = [
        p for f in folders for p in f.iterdir() if p.suffix.lower() in SUFFIXES and p.is_file()
    ]
    for path in sorted(paths, key=lambda path: (-path.stat().st_mtime, path.name)):
        with suppress(FileError):
            found = read_class(path)
            named = found.named_marks_file()
            is_graded = any(row.written and row.written.score is not None for row in found.rows)
            if named and named.name == marks_file.name and is_graded:
                return found
    return None


def keep_feedback(
    work: QuestionWork, file: version2.File, name: str, output: ClassFile | None
) -> None:
    """A mark's feedback becomes a comment. A note, and what either reached, becomes a group."""
    old = file.questions[name]
    rows = {
        f"{flat_text_key(row.answer)}:{row.earlier_id or row.id}": row
        for row in (output.rows if output else ())
        if row.question == name
    }
    groups: dict[_Words, _Members] = {}
    for answer, note in old.notes.items():
        groups.setdefault((note.name, note.feedback), {})[answer] = note.score
    own = {answer: mark.feedback for answer, mark in old.marks.items() if mark.feedback}
    for answer, text in own.items():
        work.comments[answer] = "\n\n".join(
            dict.fromkeys(filter(None, [work.comments.get(answer), text]))
        )
        _members(groups, text)
    for words, members in groups.items():
        # Two names may have shared one text, and then the name tells them apart.
        by_name = not words[1] or sum(other[1] == words[1] for other in groups) > 1
        members |= {a: s for a, s in _having(words, rows, by_name).items() if a not in members}
    releases = (release.questions.get(name) for _, release in sorted(file.exam.releases.items()))
    released = {a: result for given in releases if given for a, result in given.answers.items()}
    for answer, result in released.items():
        if result.carried_feedback and result.feedback_from != answer:
            _members(groups, result.carried_feedback).setdefault(answer, result.score)

    lists = [(words, members) for words, members in groups.items() if any(words)]
    for link in old.links:  # a move or a merge that had no note
        if link.together and not any(link.first in _linked(m, old) for _, m in lists):
            lists.append((("", ""), {link.first: None}))
    work.apart = [(link.first, link.second) for link in old.links if not link.together]
    for number, ((title, text), members) in enumerate(lists):
        having = [answer for answer in own if own[answer] == text]
        linked = [a for a in _linked(dict.fromkeys(having) | members, old) if a not in having]
        ends = (ends for pair in work.apart for ends in (pair, pair[::-1]))
        parted = [b for a, b in ends if a in linked and b not in linked]
        accepted = {a: Accepted(score=_score(a, members, work, rows)) for a in linked}
        if accepted:
            group = KeptGroup(
                name=title, feedback=text, members=accepted, refused=[*having, *parted]
            )
            work.groups[f"carried{number}"] = group


def _members(groups: dict[_Words, _Members], text: str) -> _Members:
    return groups.setdefault(next((words for words in groups if words[1] == text), ("", text)), {})


def _having(words: _Words, rows: Mapping[str, Row], by_name: bool) -> _Members:
    def parts(text: str) -> str:
        return "\n".join(["", *map(flat_key, text.replace("\r", "").split("\n\n")), ""])

    return {
        answer: row.written.score
        for answer, row in rows.items()
        if row.written
        and (not words[1] or parts(words[1]) in parts(row.written.feedback))
        and (not by_name or flat_key(row.extra.get("group_name", "")) == flat_key(words[0]))
    }


def _linked(members: _Members, old: version2.Question) -> list[str]:
    found = list(members)
    for answer in found:  # it grows as it goes
        for link in old.links:
            if link.together and answer in (link.first, link.second):
                found += [end for end in (link.first, link.second) if end not in found]
    return found


def _score(
    answer: str, members: _Members, work: QuestionWork, rows: Mapping[str, Row]
) -> float | None:
    written, mark = answer in rows and rows[answer].written, work.mark_on(answer)
    known = (members.get(answer), written.score if written else None, mark.score if mark else None)
    return next((score for score in known if score is not None), None)
