"""Every RPC, with requests that are odd but well formed: none may break, hang or give NaN."""

import math
import os
import random
import re
from collections import Counter

import grpc
import numpy as np
import pytest
from google.protobuf.json_format import MessageToJson
from google.protobuf.message_factory import GetMessageClass

from eshkol.v1 import audit_pb2, clusterer_pb2, embedder_pb2

METHODS = [
    method
    for module in (embedder_pb2, clusterer_pb2, audit_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
]
TEXTS = [
    "",
    " ",
    "a",
    "A",
    "?",
    "\0",
    "\u200f",
    "לא",
    "😀",
    "[SEP]",
    "不是",
    "the tilt",
    "x " * 200,
]
NUMBERS = [0, 1, 0.5, -1, 2, 1e-300, 1e300, math.inf, math.nan]
COUNTS = [0, 1, 2, 3, 5, 40, 1000, 2**31 - 1]
VALUES = [0, 1, 1, -1, 0.5, 1e-25, 3e38]


def odd_value(draw, field, depth):
    if field.message_type:
        return odd_message(draw, field.message_type, depth + 1)
    choices = {
        field.TYPE_STRING: ["0", "1", "2", "x", "en", *TEXTS[:4]],
        field.TYPE_BYTES: [b"", b"abc", b"\xff" * 8],
        field.TYPE_BOOL: [False, True],
        field.TYPE_ENUM: range(10),
        field.TYPE_DOUBLE: NUMBERS,
        field.TYPE_FLOAT: NUMBERS[:5],
    }
    return draw.choice(choices.get(field.type, COUNTS))


def odd_message(draw, descriptor, depth=0, size=None):
    """Mostly a sound request, so that it gets past the checks, with some fields made odd."""
    size = draw.choice([0, 1, 2, 3, 5, 12, 30]) if size is None else size
    fields = {}
    for field in descriptor.fields:
        if field.name == "question":
            fields["question"] = odd_question(draw, field.message_type, size)
        elif field.name == "scale":
            fields["scale"] = [0, 1, 2]
        elif field.is_repeated and not field.message_type and draw.random() < 0.8:
            pool = [odd_value(draw, field, depth) for _ in range(3)]
            count = draw.choice([size, size, size, 0, 1])
            fields[field.name] = [draw.choice(pool) for _ in range(count)]
        elif field.message_type and not field.is_repeated and draw.random() < 0.5:
            fields[field.name] = odd_message(draw, field.message_type, depth + 1, size)
            if field.name == "plan":
                fields["plan"] = odd_plan(draw, fields["plan"])
        elif draw.random() < 0.3 and not (
            field.message_type and field.message_type.GetOptions().map_entry
        ):
            value = odd_value(draw, field, depth)
            fields[field.name] = [value] if field.is_repeated else value
    return fields


def odd_plan(draw, odd):
    sound = {"method": draw.randrange(2, 9), "budget": draw.choice([1, 2, 6, 40])}
    sound |= {"features": draw.choice([0, 2, 4]), "reduction": draw.randrange(4)}
    return odd if draw.random() < 0.2 else sound


def odd_question(draw, descriptor, size):
    form, dimension = draw.choice(["text", "vector", "both"]), draw.choice([1, 2, 3])
    answers = [{"id": str(index), "truncated": draw.random() < 0.1} for index in range(size)]
    for answer in answers:
        if form != "vector":
            answer["text"] = " ".join(draw.choices(TEXTS, k=draw.choice([1, 1, 3])))
        if form != "text":
            values = [draw.choice(VALUES[1:]), *draw.choices(VALUES, k=dimension - 1)]
            answer["vector"] = np.array(values, "<f4").tobytes()
    scale = draw.choice([[0, 1], [-1e6, 0, 0.001, 1e6], list(range(101)), None, None])
    question = {"answers": answers, "scale": scale, "marks": [], "seed": draw.choice(COUNTS)}
    if scale is None:
        question["rubric"] = [{"name": "x"}, {"name": "y", "points": draw.choice([0, 0.1, 1e6])}]
    markers = draw.choice([[""], [""], ["", "ab", "cd"]])
    for index in draw.sample(range(size), draw.randint(0, size)):
        value = {"score": draw.choice(scale or [0, 1])}
        if scale is None and draw.random() < 0.8:
            value = {"rubric": {"items": draw.sample("xy", draw.randrange(3))}}
        mark = {"answer_id": str(index), "purpose": draw.randrange(6), **value}
        mark["marker"] = draw.choice(markers)
        question["marks"].append(mark | {"feedback": draw.choice(["", "Why?"])})
    if size > 2 and draw.random() < 0.3:
        question["links"] = [{"first_id": "0", "second_id": "1", "kind": draw.choice([1, 2])}]
        question["kept_groups"] = [{"id": "n", "feedback": "All.", "members": [{"answer_id": "2"}]}]
    if size and draw.random() < 0.2:
        question["examples"] = [{"answer": answers[0]}]
    if draw.random() < 0.2:
        field = draw.choice(descriptor.fields)
        value = odd_value(draw, field, 1)
        question[field.name] = [value] if field.is_repeated else value
        if field.name == "severities":
            question["severities"] = {"ab": draw.choice(NUMBERS)}
    return question


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.full_name.split(".", 2)[2])
def test_no_request_breaks_a_server(method, embedder, clusterer):
    server = embedder if method.containing_service.name == "EmbedderService" else clusterer
    request_type, reply_type = map(GetMessageClass, (method.input_type, method.output_type))
    codes = Counter()
    with grpc.insecure_channel(server.address) as channel:
        call = channel.unary_unary(f"/{method.containing_service.full_name}/{method.name}")
        for seed in range(int(os.environ.get("ESHKOL_TEST_REQUESTS", 100))):
            request = request_type(**odd_message(random.Random(seed), method.input_type))
            try:
                reply = reply_type.FromString(call(request.SerializeToString(), timeout=60))
            except grpc.RpcError as error:
                code = error.code().name
            else:
                code = "OK"
                assert not re.search('"(NaN|-?Infinity)"', MessageToJson(reply)), seed
            faults = [line for line in server.log().splitlines() if '"error"' in line]
            assert code in ("OK", "INVALID_ARGUMENT", "FAILED_PRECONDITION"), (seed, faults[-1:])
            codes[code] += 1
    assert codes["OK"] >= 3, codes
