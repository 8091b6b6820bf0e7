"""Fills a printable page's template, in words and styles that the marking page shares."""

import json
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

from babel.dates import format_datetime
from babel.numbers import format_percent
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from eshkol_marking.reports.direction import shown
from eshkol_marking.wording import number, plural, word

_STATIC = files("eshkol_marking.reports") / "static"
_often = lru_cache(maxsize=4096)  # a class's pages say the same few things many thousand times


class Template:
    def __init__(self, kind: str, generator: str, language: str) -> None:
        self._template = _environment(language).get_template(f"{kind}.html")
        self._frame = {"generator": generator, "title": _words(language)[f"{kind}.title"]}

    def render(self, **values: Any) -> bytes:
        return self._template.render(**self._frame, **values).encode(errors="replace")


@cache
def _environment(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("eshkol_marking.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    time = partial(format_datetime, format="d MMM y, HH:mm", locale=language)
    environment.filters |= {
        "text": _text,
        "percent": lambda share: "–" if share is None else format_percent(share, locale=language),
        "number": partial(_number, language),
        "time": lambda when: time(when.astimezone()),
        "worded": partial(word, language=language),
    }
    environment.globals |= {
        "language": language,
        "t": partial(_word, language),
        "named": partial(_named, language),
        "styles": Markup((_STATIC / "base.css").read_text("utf-8")),
    }
    return environment


@cache
def _words(language: str) -> dict[str, Any]:
    paths = (_STATIC / "words" / name for name in (f"{language}.json", f"printed/{language}.json"))
    return {key: entry for path in paths for key, entry in json.loads(path.read_bytes()).items()}


@_often
def _word(language: str, key: str, **values: Any) -> str:
    """An entry is a text, or a list of them, from which `n` picks."""
    entry = _words(language)[key]
    text: str = entry if isinstance(entry, str) else plural(entry, values["n"], language)
    return text.format(
        **{k: v if isinstance(v, str) else _number(language, v) for k, v in values.items()}
    )


@_often
def _number(language: str, value: float | None) -> str:
    if value is None:
        return "–"
    return f"\u2066{number(value, language)}\u2069" if value < 0 else number(abs(value), language)


def _text(text: str, tag: str = "p", classes: str = "answer") -> Markup:
    """In its own direction."""
    parts = shown(text)
    if isinstance(parts, str):
        return Markup(f'<{tag} class="{classes}" dir="ltr">{escape(parts)}</{tag}>')
    inner = (
        f'<bdi dir="ltr">{escape(part)}</bdi>' if place % 2 else escape(part)
        for place, part in enumerate(parts)
    )
    return Markup(f'<{tag} class="{classes}" dir="rtl">{"".join(inner)}</{tag}>')


@_often
def _named(language: str, name: str) -> Markup:
    """A name that is a sentence is the question itself, and needs no label."""
    if len(name.split()) > 3:
        return _text(name, "bdi")
    return f"{_word(language, 'question')}{':' * (not name[:1].isdecimal())} " + _text(name, "bdi")
