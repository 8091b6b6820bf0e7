"""An action: who changed what, and when."""
# ruff: noqa: RUF012 (pydantic copies its defaults)

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cache
from secrets import token_hex
from typing import Any, Self, get_args, get_origin

from pydantic import JsonValue, PrivateAttr, TypeAdapter, model_validator

from eshkol_marking.record.scopes import Entry, ExamWork, QuestionWork, Scope

# A question, or None for the exam; one of its fields; and an entry's key, or None for the whole.
Place = tuple[str | None, str, str | None]
# A place, and its new value as JSON. None removes an entry, and puts a setting back to its default.
Change = tuple[str | None, str, str | None, JsonValue]

ERASED = "did_forget"


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Action(Entry):
    id: str = ""
    time: str = ""
    actor: str = ""
    viewer: str = ""  # the tab or terminal
    code: str  # with the fields, what words it
    fields: dict[str, JsonValue] = {}
    question: str | None = None
    answers: list[str] = []
    changes: list[Change] = []
    is_final: bool = False  # it cannot be undone, being no decision of hers or having left
    undoes: str = ""
    redoes: str = ""
    # The question's answers, and the question, go by new names: in every earlier action too.
    renames: dict[str, str] = {}
    question_was: str | None = None

    _values: dict[Place, Any] = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _stamp(cls, fields: Any) -> Any:
        """These are no defaults, since a field that equals its default is not stored."""
        return (
            {"id": token_hex(6), "time": _now(), **fields} if isinstance(fields, dict) else fields
        )

    @model_validator(mode="after")
    def _parse(self) -> Self:
        self._values = {
            (question, name, key): _adapter(question is None, name, key is None).validate_python(v)
            for question, name, key, v in self.changes
        }
        return self

    @property
    def values(self) -> Mapping[Place, Any]:
        return self._values

    def edited(self, **fields: Any) -> "Action":
        return Action.model_validate(dict(self) | fields)

    def after(self, renaming: "Action") -> "Action":
        """As it reads under the names that a later action gives."""
        new, names = renaming.question, renaming.renames
        old = renaming.question_was or new

        def renamed(text: str) -> str:
            marker, _, answer = text.partition("/")  # as `by_marker` joins them
            return f"{marker}/{names[answer]}" if answer in names else names.get(text, text)

        def own(value: Any) -> Any:
            return mapped(value, renamed)

        changes = [
            (new, n, own(k), own(v)) if q == old else (q, n, k, v) for q, n, k, v in self.changes
        ]
        named = {"question": new, "answers": own(self.answers)} if self.question == old else {}
        return self.edited(changes=changes, **named)


def mapped(value: Any, change: Callable[[str], str | None]) -> Any:
    """JSON with each key and string changed. What becomes None goes, with any row that holds it."""

    def stays(item: Any, is_row: bool) -> bool:
        cells = [item] if not is_row else item.values() if isinstance(item, dict) else item
        return all(change(cell) is not None for cell in cells if isinstance(cell, str))

    if isinstance(value, dict):
        return {new: mapped(v, change) for k, v in value.items() if (new := change(k)) is not None}
    if isinstance(value, list | tuple):
        is_table = all(isinstance(item, dict | list | tuple) for item in value)
        return [mapped(item, change) for item in value if stays(item, is_table)]
    return change(value) if isinstance(value, str) else value


def changes_between(question: str | None, before: Scope, after: Scope) -> Iterator[Change]:
    for name, new in after:
        old = getattr(before, name)
        if _has_entries(question is None, name):
            keys = () if old == new else old | new
            found = [(key, new.get(key)) for key in keys if old.get(key) != new.get(key)]
        else:  # a rubric's order counts
            found = [(None, new)] if old != new or repr(old) != repr(new) else []
        for key, value in found:
            adapter = _adapter(question is None, name, key is None)
            yield (
                question,
                name,
                key,
                adapter.dump_python(value, mode="json", exclude_defaults=True),
            )


def _annotation(is_exam: bool, name: str) -> Any:
    if not (field := (ExamWork if is_exam else QuestionWork).model_fields.get(name)):
        raise ValueError(f"no field {name}")
    return field.annotation


def _has_entries(is_exam: bool, name: str) -> bool:
    return get_origin(_annotation(is_exam, name)) is dict


@cache
def _adapter(is_exam: bool, name: str, is_whole: bool) -> TypeAdapter[Any]:
    if is_whole == _has_entries(is_exam, name):
        raise ValueError(f"wrong key for {name}")
    kind = _annotation(is_exam, name)
    return TypeAdapter((kind if is_whole else get_args(kind)[1]) | None)
