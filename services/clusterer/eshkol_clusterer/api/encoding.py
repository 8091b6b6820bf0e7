"""Turns results into the arguments of their messages, whose fields have the same names."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from typing import Any

import numpy as np
from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct

from eshkol.v1 import embedder_pb2, results_pb2
from eshkol_clusterer import GRADER_VERSION
from eshkol_clusterer.domain.notices import Notice

# What the protos put before the names of each enum's members.
_PREFIXES = {
    "Bias": "BIAS",
    "Kind": "NOTICE_KIND",
    "Leaning": "LEANING",
    "Purpose": "MARK_PURPOSE",
    "Reason": "REVIEW_REASON",
    "Source": "SOURCE",
    "Unsettled": "UNSETTLED",
    "Verdict": "VERDICT",
}
_COMMONEST = {str, float, int, bool, np.float64}
_LEFT_IF_EMPTY = {str, tuple}  # no text in a reply is optional, and most of an answer's are empty
_SIMPLE = (str, float, int, type(None), np.number)


def maker(model: embedder_pb2.Model | None) -> results_pb2.Maker:
    return results_pb2.Maker(version=GRADER_VERSION, model=model)


@cache
def _named(member: Enum) -> str:
    return f"{_PREFIXES[type(member).__name__]}_{member.name}"


def plain(value: Any, ids: Sequence[str] = ()) -> Any:
    """`ids` name the rows of notices."""
    if isinstance(value, _SIMPLE):
        return value
    if isinstance(value, list | tuple):
        return [part if isinstance(part, _SIMPLE) else plain(part, ids) for part in value]
    if isinstance(value, Enum):
        return _named(value)
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    if isinstance(value, Notice):
        return {
            "kind": plain(value.kind),
            "message": value.message,
            "answer_ids": [ids[row] for row in value.rows],
            "code": value.code,
            "fields": ParseDict(dict(value.fields), Struct()),
        }
    named = vars(value) if is_dataclass(value) else value
    return {
        name: part if type(part) in _COMMONEST else plain(part, ids)
        for name, part in named.items()
        if part is not None and (type(part) not in _LEFT_IF_EMPTY or part)
    }
