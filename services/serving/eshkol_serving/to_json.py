"""Writes a reply in protobuf's JSON, a piece at a time.

Numbers and booleans are written even at 0 and false, which a reader would take for missing.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from eshkol_serving.weighing import is_repeated

_dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Document:
    """The sum of some messages. A list's entries are kept as the bytes that will be sent."""

    def __init__(self) -> None:
        self._fields: dict[str, Any] = {}

    def add(self, piece: Message) -> int:
        """Gives the bytes by which the document grew."""
        return _merge(self._fields, json_format.MessageToDict(piece), piece.DESCRIPTOR)

    def chunks(self) -> list[bytes]:
        return list(_chunks(self._fields))


@cache
def _layout(kind: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """A message's zeros, and the kinds of the messages in it. A map or a Struct has neither."""
    zeros, inner = {}, {}
    is_plain = kind and kind.file.package != "google.protobuf" and not kind.GetOptions().map_entry
    for field in kind.fields if is_plain else ():
        if field.message_type:
            inner[field.json_name] = field.message_type
        elif not (is_repeated(field) or field.has_presence or field.enum_type):
            if field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64):
                zeros[field.json_name] = "0"
            elif field.cpp_type != field.CPPTYPE_STRING:
                zeros[field.json_name] = field.default_value
    return zeros, inner


def _filled(value: Any, kind: Any) -> Any:
    if isinstance(value, list):
        return [_filled(entry, kind) for entry in value] if kind else value
    zeros, inner = _layout(kind)
    for name in inner.keys() & value.keys() if inner else ():
        value[name] = _filled(value[name], inner[name])
    for name, zero in zeros.items():
        value.setdefault(name, zero)
    return value


def _merge(whole: dict[str, Any], fields: dict[str, Any], kind: Any) -> int:
    size, (zeros, inner) = 0, _layout(kind)
    # Not over what an earlier piece has set.
    fields |= {name: zero for name, zero in zeros.items() if not (name in whole or name in fields)}
    for name, value in fields.items():
        size += len(name) + 4
        if isinstance(value, dict):
            size += _merge(whole.setdefault(name, {}), value, inner.get(name))
        elif isinstance(value, list):
            whole.setdefault(name, []).append(_dump(_filled(value, inner.get(name)))[1:-1].encode())
            size += len(whole[name][-1])
        else:
            whole[name] = _dump(value).encode()
            size += len(whole[name])
    return size


def _chunks(fields: dict[str, Any]) -> Iterator[bytes]:
    yield b"{"
    for place, (name, value) in enumerate(fields.items()):
        yield f"{',' if place else ''}{_dump(name)}:".encode()
        if isinstance(value, dict):
            yield from _chunks(value)
        elif isinstance(value, list):
            for number, entries in enumerate(value):
                yield from (b"," if number else b"[", entries)
            yield b"]"
        else:
            yield value
    yield b"}"
