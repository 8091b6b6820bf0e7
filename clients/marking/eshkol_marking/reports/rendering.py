"""Fills a printable page's template, in words and styles that the marking page shares."""

import json
from functools import partial
from importlib.resources import files
from typing import Any

from babel.numbers import format_percent
from jinja2 import Environment, PackageLoader, StrictUndefined

from eshkol_marking.reports.direction import shown
from eshkol_marking.reports.overview import shade
from eshkol_marking.wording import number, plural

_STATIC = files("eshkol_marking.reports") / "static"


def render(kind: str, generator: str, language: str, **values: Any) -> bytes:
    words = json.loads((_STATIC / "words" / f"{language}.json").read_text("utf-8"))
    environment = Environment(
        loader=PackageLoader("eshkol_marking.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": shown,
        "percent": lambda share: "–" if share is None else format_percent(share, locale=language),
        "number": partial(number, language=language),
    }
    page = environment.get_template(f"{kind}.html").render(
        generator=generator,
        language=language,
        title=words[f"{kind}.title"],
        t=partial(_word, words, language),
        shade=shade,
        styles=(_STATIC / "base.css").read_text("utf-8"),
        **values,
    )
    return page.encode(errors="replace")


def _word(words: dict[str, Any], language: str, key: str, **values: Any) -> str:
    """An entry is a text, or a list of them, from which `n` picks."""
    entry = words[key]
    text: str = entry if isinstance(entry, str) else plural(entry, values["n"], language)
    return text.format(
        **{k: v if isinstance(v, str) else number(v, language) for k, v in values.items()}
    )
