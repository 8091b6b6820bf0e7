"""What a request will take in memory, told from its bytes before it is parsed.

Its size says little: two bytes on the wire can be a message of hundreds. Each figure covers the
parsed message, and the one copy of it in Python's objects that any handler makes.
"""

import hashlib
import sys
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from eshkol_serving import memory
from eshkol_serving.cache import Cache
from eshkol_serving.cancellation import checkpoint

_OBJECT = 160  # in Python, with its place in a list or a dict
_SLOT = 12  # each field of a parsed message, set or not
_ENTRY = 48  # in a repeated field, whose earlier and smaller arrays are never freed
_STRING = 56
_SHORT = 64
_SLACK = 1.1  # between protobuf's blocks
_STEP = 16 * memory.MIB
_DEEPEST = 100  # as protobuf's own limit

# Per tag: the bytes that a value takes, those for each of its own, and its message's table.
Table = dict[int, tuple[int, float, Any]]
_UNKNOWN = (_ENTRY, _SLACK, None)
_TEXT: Table = {}
# A class's answers, or an exam's other questions, come again with each round of marks.
_LARGE = 20_000
_weighed: Cache[float] = Cache(memory.MIB, lambda _: 500)


def claim_binary(data: bytes, request: Message) -> None:
    """Bytes that are not protobuf are claimed as far as they can be read."""
    table, end, at, size = _table(request.DESCRIPTOR), len(data), 0, 0.0
    outer: list[tuple[Table, int]] = []
    key, before, claimed = None, 0.0, 0.0
    try:
        while at < end or outer:
            if at >= end:
                table, end = outer.pop()
                if key and not outer:
                    _weighed.put(key, claimed + size - before)
                    key = None
                continue
            tag, at = (data[at], at + 1) if data[at] < 128 else _varint(data, at)
            fixed, each, inner = table.get(tag, _UNKNOWN)
            size += fixed
            if tag & 7 == 2:
                length, at = (data[at], at + 1) if data[at] < 128 else _varint(data, at)
                length = min(length, end - at)
                if inner and not outer and length > _LARGE:
                    key = id(inner), hashlib.sha256(memoryview(data)[at : at + length]).digest()
                    before = claimed + size
                if key and not outer and (known := _weighed.find(key)) is not None:
                    key, size, at = None, size + known, at + length
                elif inner and len(outer) < _DEEPEST:
                    outer.append((table, end))
                    table, end = inner, at + length
                else:
                    if inner is _TEXT and length > _SHORT:  # one emoji widens every character
                        size += sys.getsizeof(data[at : at + length].decode(errors="ignore"))
                    size += each * length
                    at += length
            elif tag & 7 == 0:
                at = _varint(data, at)[1]
            else:
                at += {1: 8, 5: 4}.get(tag & 7, 0)
            if size > _STEP:  # so that a hopeless request is not read to its end
                checkpoint()
                memory.need(size, "its request")
                claimed, size = claimed + size, 0
    except IndexError:
        pass
    memory.need(size, "its request")


def claim_json(body: bytes, objects: int, others: int) -> int:
    """Claim the request, and give what parsing it takes besides. `others` are commas and lists."""
    wide = not body.isascii() or (b"\\" in body and b"\\u" in body)
    text = len(body) * (4 if wide else 1)
    memory.need(len(body) * _SLACK + text + 300 * objects + _ENTRY * others, "its request")
    return 2 * (text + len(body)) + 450 * objects + 110 * others


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(10):
        value |= (data[at + place] & 127) << 7 * place
        if data[at + place] < 128:
            break
    return value, at + place + 1


@cache
def _table(kind: Any) -> Table:
    return _fill(kind, {})


def _fill(kind: Any, known: dict[Descriptor, Table]) -> Table:
    if kind in known:  # a Struct holds Structs
        return known[kind]
    table = known[kind] = {}
    for field in kind.fields:
        tag, entry = field.number << 3, _ENTRY * is_repeated(field)
        if inner := field.message_type:
            size = entry + _OBJECT + _SLOT * (2 + len(inner.fields))
            table[tag | 2] = (size, _SLACK, _fill(inner, known))
        elif field.type == FieldDescriptor.TYPE_STRING:
            table[tag | 2] = (entry + _STRING, _SLACK, _TEXT)
        elif field.type == FieldDescriptor.TYPE_BYTES:
            table[tag | 2] = (entry, _SLACK, None)
        else:
            is_real = field.type in (FieldDescriptor.TYPE_DOUBLE, FieldDescriptor.TYPE_FLOAT)
            table[tag | 2] = (entry, 4 if is_real else 24, None)  # packed
            table.update({tag | form: (entry, 0, None) for form in (0, 1, 5)})
    return table


def is_repeated(field: Any) -> bool:
    return bool(field.default_value == [])  # protobuf 4 has no `is_repeated`, and 7 no `label`
