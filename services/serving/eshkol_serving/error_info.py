"""An error's cause as a google.rpc.ErrorInfo, since Connect's clients keep only `details`."""

import base64
import json
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, text_format
from google.protobuf.message_factory import GetMessageClass

from eshkol_common.errors import EshkolError

_NAME = "google.rpc.ErrorInfo"
_FILE = """
    name: "error_info.proto" package: "google.rpc" syntax: "proto3"
    message_type {
      name: "ErrorInfo"
      field { name: "reason" number: 1 type: TYPE_STRING }
      field { name: "domain" number: 2 type: TYPE_STRING }
      field { name: "metadata" number: 3 label: LABEL_REPEATED type: TYPE_MESSAGE
              type_name: ".google.rpc.ErrorInfo.MetadataEntry" }
      nested_type {
        name: "MetadataEntry"
        field { name: "key" number: 1 type: TYPE_STRING }
        field { name: "value" number: 2 type: TYPE_STRING }
      }
    }
"""
# A pool of its own, which cannot clash with Google's stubs.
_pool: Any = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_FILE, descriptor_pb2.FileDescriptorProto()))
_ErrorInfo: Any = GetMessageClass(_pool.FindMessageTypeByName(_NAME))


def detail(error: EshkolError) -> dict[str, str]:
    """Its metadata are all strings, so a field that is no text is given as JSON."""
    metadata = [
        {"key": name, "value": _text(value)} for name, value in sorted(error.fields.items())
    ]
    packed = _ErrorInfo(reason=error.code, domain="eshkol", metadata=metadata).SerializeToString()
    return {"type": _NAME, "value": base64.b64encode(packed).decode().rstrip("=")}


def _text(value: object) -> bytes:
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")
