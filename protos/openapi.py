#!/usr/bin/env python
"""A protoc plugin: writes the OpenAPI document of the unary calls, with the protos' comments."""

import json
import sys

from google.protobuf.compiler import plugin_pb2
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

INT32 = {"type": "integer", "format": "int32", "minimum": -(2**31), "maximum": 2**31 - 1}
UINT32 = {"type": "integer", "minimum": 0, "maximum": 2**32 - 1}
SCALARS = {
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_BYTES: {"type": "string", "format": "byte"},
    Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
    Field.TYPE_FLOAT: {"type": "number", "format": "float"},
    Field.TYPE_INT32: INT32,
    Field.TYPE_SINT32: INT32,
    Field.TYPE_UINT32: UINT32,
    Field.TYPE_INT64: {"type": "string", "format": "int64", "pattern": "^-?[0-9]+$"},
    Field.TYPE_UINT64: {"type": "string", "format": "uint64", "pattern": "^[0-9]+$"},
}
WELL_KNOWN = {
    ".google.protobuf.Struct": {"type": "object"},
    ".google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
}
ERROR = {
    "type": "object",
    "required": ["code", "message", "reason", "fields"],
    "properties": {
        "code": {"type": "string", "description": "The status, such as invalid_argument."},
        "message": {"type": "string", "description": "English, for people."},
        "reason": {"type": "string", "description": "The cause, such as over_limit."},
        "fields": {"type": "object", "description": "The cause's particulars."},
        "details": {
            "type": "array",
            "items": {"type": "object"},
            "description": "Both again, as a google.rpc.ErrorInfo, for Connect's clients.",
        },
    },
}
REFUSALS = {
    "400": "The request is wrong or too large, or something is needed first. Do not retry.",
    "401": "The key is missing or wrong.",
    "415": "The Content-Type is not application/json or application/proto.",
    "429": "The server is full. Retry after the seconds in Retry-After.",
    "500": "A fault in the server.",
    "503": "A server that this one needs is out of reach. Retry.",
    "504": "The time allowed has passed.",
}


def reference(name):
    return WELL_KNOWN.get(name) or {"$ref": f"#/components/schemas/{name.lstrip('.')}"}


def content(name):
    return {"content": {"application/json": {"schema": reference(name)}}}


class File:
    """A comment is found by its path: the field numbers and indexes that lead to its subject."""

    def __init__(self, file):
        self.file = file
        self.comments = {
            tuple(place.path): " ".join((place.leading_comments + place.trailing_comments).split())
            for place in file.source_code_info.location
        }

    def described(self, path):
        return {"description": self.comments[path]} if self.comments.get(path) else {}

    def schemas(self):
        file = self.file
        yield from self.enums(file.package, file.enum_type, (5,))
        yield from self.messages(file.package, file.message_type, (4,))

    def enums(self, scope, enums, path):
        for index, enum in enumerate(enums):
            lines = [self.comments.get((*path, index), "")]
            for number, value in enumerate(enum.value):
                lines.append(f"- {value.name}: {self.comments.get((*path, index, 2, number))}")
            schema = {"type": "string", "enum": [value.name for value in enum.value]}
            yield f"{scope}.{enum.name}", schema | {"description": "\n".join(lines)}

    def messages(self, scope, messages, path):
        for index, message in enumerate(messages):
            if message.options.map_entry:
                continue
            name, here = f"{scope}.{message.name}", (*path, index)
            maps = {f".{name}.{m.name}": m for m in message.nested_type if m.options.map_entry}
            properties = {
                field.json_name: field_schema(field, maps) | self.described((*here, 2, number))
                for number, field in enumerate(message.field)
            }
            schema = {"type": "object", **self.described(here), "properties": properties}
            yield name, schema | exclusions(message)
            yield from self.messages(name, message.nested_type, (*here, 3))
            yield from self.enums(name, message.enum_type, (*here, 4))

    def paths(self):
        for index, service in enumerate(self.file.service):
            for number, method in enumerate(service.method):
                if method.client_streaming or method.server_streaming:
                    continue
                refusals = {code: {"$ref": f"#/components/responses/{code}"} for code in REFUSALS}
                reply = {"description": "The reply.", **content(method.output_type)}
                operation = {
                    "operationId": method.name,
                    "tags": [service.name],
                    **self.described((6, index, 2, number)),
                    "requestBody": {"required": True, **content(method.input_type)},
                    "responses": {"200": reply, **refusals},
                }
                yield f"/{self.file.package}.{service.name}/{method.name}", {"post": operation}


def field_schema(field, maps):
    if field.type_name in maps:
        value = field_schema(maps[field.type_name].field[1], {})
        return {"type": "object", "additionalProperties": value}
    one = reference(field.type_name) if field.type_name else SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


def exclusions(message):
    """At most one field of a oneof is set."""
    members = [field for field in message.field if field.HasField("oneof_index")]
    pairs = [
        {"required": [first.json_name, second.json_name]}
        for place, first in enumerate(members)
        for second in members[place + 1 :]
        if first.oneof_index == second.oneof_index
    ]
    return {"not": {"anyOf": pairs}} if pairs else {}


def document(files):
    refusals = {code: {"description": why, **content("Error")} for code, why in REFUSALS.items()}
    refusals["429"]["headers"] = {"Retry-After": {"required": True, "schema": {"type": "integer"}}}
    schemas = {name: schema for file in files for name, schema in file.schemas()}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Eshkol",
            "version": "v1",
            "description": "Generated from the protos. Bodies are protobuf's JSON, in which an "
            "empty list or text, and an optional field that is unset, are absent.",
        },
        "security": [{"key": []}, {}],
        "paths": {path: item for file in files for path, item in file.paths()},
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": refusals,
            "schemas": {"Error": ERROR, **schemas},
        },
    }


if __name__ == "__main__":
    request = plugin_pb2.CodeGeneratorRequest.FromString(sys.stdin.buffer.read())
    ours = [File(file) for file in request.proto_file if file.name in request.file_to_generate]
    text = json.dumps(document(sorted(ours, key=lambda one: one.file.name)), indent=1) + "\n"
    response = plugin_pb2.CodeGeneratorResponse(
        supported_features=plugin_pb2.CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL,
        file=[{"name": "eshkol/v1/openapi.json", "content": text}],
    )
    sys.stdout.buffer.write(response.SerializeToString())
