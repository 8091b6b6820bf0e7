"""Moodle's web-service calls, whose errors arrive as 200."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter

from eshkol_common.markup import read_html
from eshkol_marking.lms.line import Line
from eshkol_marking.wording import Refusal

T = TypeVar("T")

HTML = 1
_CAUSES = {
    "invalidtoken": "lms_dead_token",
    "invalidtimedtoken": "lms_dead_token",
    "accessexception": "lms_moodle_access",
    "servicenotavailable": "lms_moodle_access",
    "sitemaintenance": "lms_down",
    "nopermissions": "lms_moodle_forbids",
    "nopermission": "lms_moodle_forbids",
    "requireloginerror": "lms_moodle_forbids",
    "invalidcoursemodule": "lms_not_found",
    "invalidrecord": "lms_not_found",
    "invalidrecordunknown": "lms_not_found",
}


class _Failure(BaseModel):
    exception: str
    errorcode: str = ""
    message: str = ""  # never shown, since it may quote what was sent


def _or_failure(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(Annotated[_Failure | kind, Field(union_mode="left_to_right")])


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(_or_failure)


def call(line: Line, function: str, kind: type[T], **arguments: object) -> T:
    form = dict(_flat("", arguments)) | {
        "wstoken": line.token(),
        "wsfunction": function,
        "moodlewsrestformat": "json",
        # Texts as they are stored: Moodle's filters would add to them, and drop code.
        "moodlewssettingraw": "1",
        "moodlewssettingfileurl": "0",
    }
    url = f"{line.site}/webservice/rest/server.php"
    reply = line.request("POST", url, is_write="save" in function, data=form)
    if reply.status_code in (403, 404):
        raise Refusal("lms_moodle_off", site=line.site)
    found = line.parsed(reply.content, _adapter(kind))
    if not isinstance(found, _Failure):
        return found  # type: ignore[no-any-return]
    # This is the table in which Moodle looks for a function.
    is_unknown = found.errorcode == "invalidrecord" and "external_functions" in found.message
    code = "lms_no_plugin" if is_unknown else _CAUSES.get(found.errorcode, "lms_moodle_error")
    name = found.errorcode if found.errorcode.isidentifier() else ""
    raise Refusal(code, site=line.site, function=function, name=name[:30])


def as_text(text: str, text_format: int) -> tuple[str, bool]:
    """And whether it shows a picture or a file."""
    return read_html(text) if text_format == HTML else (text.replace("\r\n", "\n"), False)


def _flat(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Moodle nests a form's fields as `grades[0][userid]`."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flat(f"{name}[{key}]" if name else key, item)
    elif value is not None:
        yield name, str(value)
