"""A saved question's bytes. saved.proto describes them; later releases must still read them."""

import hashlib
import re

from google.protobuf import json_format

from eshkol._migration import from_version_1
from eshkol.errors import InputError
from eshkol.v1.saved_pb2 import SavedQuestion

VERSION = 2
_FIRST_LINE = re.compile(rb"eshkol-question (\d{1,9}) (\S*)\n")


def pack(saved: SavedQuestion) -> bytes:
    body = json_format.MessageToJson(
        saved, indent=None, sort_keys=True, ensure_ascii=False
    ).encode()
    return f"eshkol-question {VERSION} {hashlib.sha256(body).hexdigest()}\n".encode() + body


def unpack(data: bytes) -> SavedQuestion:
    first = _FIRST_LINE.match(data) if isinstance(data, bytes | bytearray | memoryview) else None
    if first is None:
        raise InputError("these are not the bytes of a saved question", "not_saved_question")
    if (version := int(first[1])) > VERSION:
        message = f"this question was saved in version {version}, by a newer Eshkol: upgrade"
        raise InputError(message, "newer_version", version=version)
    body = bytes(data[first.end() :])
    if hashlib.sha256(body).hexdigest().encode() != first[2]:
        raise InputError("the saved question is damaged: its hash does not match", "damaged")
    try:
        saved = json_format.Parse(body, SavedQuestion())
    except (json_format.ParseError, UnicodeDecodeError):  # its message may quote an answer
        raise InputError("the saved question is not SavedQuestion's JSON", "damaged") from None
    if version == 1:
        from_version_1(saved)
    elif saved.question.group_notes:
        message = "only a saved question of version 1 may have group_notes: use kept groups"
        raise InputError(message, "group_notes")
    return saved
