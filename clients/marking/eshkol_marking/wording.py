"""Errors and notices are a code and fields. `word` puts one into a language.

The lists in `words/` give the cause, one list per owner and language. A front end keeps its
remedies in a folder of the same form, since only it knows its flags or its buttons.

A text is a format string. `{count:# answer|# answers}` picks by number, a float is written
shortly, and a field that is itself an error or a notice is worded too. A list gets commas,
unless it is `{notes:sentences}`. `{name:named}` puts a name in brackets, if there is one.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Protocol

from babel import Locale
from babel.numbers import format_decimal

from eshkol_common.errors import EshkolError

_CAUSES = Path(__file__).parent / "words"
_LISTED = 12


class Coded(Protocol):
    @property
    def code(self) -> str: ...
    @property
    def fields(self) -> Mapping[str, Any]: ...


class Notice:
    """Something to tell the teacher, which does not stop the work."""

    def __init__(self, code: str, /, **fields: Any) -> None:
        self.code, self.fields = code, fields

    def __str__(self) -> str:
        return word(self)


class Refusal(EshkolError):
    """Something cannot be done, and nothing was changed."""

    def __init__(self, code: str, /, **fields: Any) -> None:
        super().__init__(code, code, **fields)

    def __str__(self) -> str:
        return word(self)


def word(coded: Coded, language: str = "en", remedies: Path | None = None) -> str:
    """The cause, and then the remedy if there is one.

    An error of the SDK's that has no text keeps its English, or else is worded by its class.
    """
    cause = texts(_CAUSES, language).get(coded.code) or texts(_CAUSES, "en").get(coded.code)
    if cause is None and isinstance(coded, EshkolError) and not isinstance(coded, Refusal):
        cause = texts(_CAUSES, language).get(type(coded).code)
        return cause or str(coded)
    if cause is None:
        return coded.code
    remedy = texts(remedies, language).get(coded.code) if remedies else None
    text = f"{cause} {remedy}" if remedy else cause
    return _Filler(language, remedies).vformat(text, (), coded.fields)


def plural(forms: Sequence[str], count: float, language: str) -> str:
    """`forms` follow the language's own, such as one, two and other. The last serves the rest."""
    rule = Locale.parse(language).plural_form
    named: list[str] = [name for name in ("zero", "one", "two", "few", "many") if name in rule.tags]
    return dict(zip(named, forms[:-1], strict=False)).get(rule(count), forms[-1])


def number(value: float, language: str) -> str:
    return format_decimal(value, locale=language)


@cache
def texts(folder: Path, language: str) -> dict[str, str]:
    lists = [json.loads(path.read_bytes()) for path in sorted(folder.glob(f"*.{language}.json"))]
    return {code: text for found in lists for code, text in found.items()}


class _Filler(Formatter):
    def __init__(self, language: str, remedies: Path | None) -> None:
        self._settings = language, remedies

    def format_field(self, value: Any, format_spec: str) -> str:
        language = self._settings[0]
        if "|" in format_spec:
            return plural(format_spec.split("|"), value, language).replace(
                "#", number(value, language)
            )
        if isinstance(value, Notice | EshkolError):
            return word(value, *self._settings)
        if isinstance(value, list | tuple):
            if format_spec == "sentences":
                return " ".join(self.format_field(item, "") for item in value)
            shown = [self.format_field(item, format_spec) for item in value[:_LISTED]]
            return ", ".join(shown + ["..."] * (len(value) > _LISTED))
        if format_spec == "named":
            return f" ({value})" if value else ""
        if format_spec == "quoted":
            return repr(value)
        if format_spec == ",":
            return number(value, language)
        return format(value, format_spec or ("g" if isinstance(value, float) else ""))
