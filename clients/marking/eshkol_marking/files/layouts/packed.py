"""Cells in which an export packs several answers, as JSON or as a Ruby hash."""

import json
import re
from typing import Any

from eshkol_marking.files.layouts.described import Field, Fields

_RUBY_HASH = re.compile(r'\{"\d+" ?=>')
_RUBY_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|=>|nil', re.DOTALL)
_RUBY_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ONLY_RUBY = {"#": "#", "e": "\x1b", "a": "\a", "v": "\v"}


def gradescope_fields(cell: str) -> Fields:
    """A question with several fields is `{"0"=>"...", "1"=>"..."}`."""
    if not _RUBY_HASH.match(cell):
        return {"": Field(cell)} if cell.strip() not in ("", "{}") else {}
    values = _object(_RUBY_TOKEN.sub(_as_json, cell))
    return {
        _numbered(int(key)): Field(_text(value), "file_id" in str(value) and type(value) is not str)
        for key, value in values.items()
    }


def ora_parts(cell: str) -> Fields:
    """A part for each prompt, and the files that came with them."""
    if not cell.lstrip().startswith("{"):
        return {"": Field(cell)} if cell.strip() else None
    response = _object(cell)
    has_file = any(_text(response.get(key)) for key in ("file_keys", "file_key", "files_names"))
    parts = response.get("parts", [response] * ("text" in response))
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise ValueError("not a list of parts")
    texts = (_text(part.get("text")) for part in parts)
    found = {_numbered(at): Field(t, has_file, may_be_html=True) for at, t in enumerate(texts)}
    return found or None


def prairielearn_inputs(cell: str) -> Fields:
    """Files are left out, and with them all that was typed into the rich-text editor."""
    values = _object(cell) if cell.strip() else {}
    has_file = bool(values.get("_files"))
    inputs = {key: value for key, value in values.items() if not key.startswith("_")}
    return {f": {_text(k)}": Field(_text(value), has_file) for k, value in inputs.items()} or None


def _numbered(position: int) -> str:
    """The first has no number, so that its name does not depend on there being others."""
    return f" (part {position + 1})" if position else ""


def _object(text: str) -> dict[str, Any]:
    # Numbers stay as they are spelt: the answer 1.50 is not 1.5.
    value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "" if value is None else text.encode(errors="replace").decode()  # half an emoji


def _as_json(token: re.Match[str]) -> str:
    def escape(found: re.Match[str]) -> str:
        if code := found[1] or found[2]:
            return json.dumps(chr(int(code, 16)))[1:-1]
        return json.dumps(_ONLY_RUBY[found[3]])[1:-1] if found[3] in _ONLY_RUBY else found[0]

    return {"=>": ":", "nil": "null"}.get(token[0]) or _RUBY_ESCAPE.sub(escape, token[0])
