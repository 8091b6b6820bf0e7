"""Moodle's web-service calls, whose errors arrive as 200."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from eshkol_common.markup import read_html
from eshkol_marking.lms.line import Line
from eshkol_marking.wording import Refusal

T = TypeVar("T")

HTML = 1
_WITH_TAGS = (0, HTML)  # the first is Moodle's own format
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
    "invalidcoursemoduleid": "lms_not_found",
    "invalidrecord": "lms_not_found",
    "invalidrecordunknown": "lms_not_found",
}


class _Failure(BaseModel):
    """Its message is not read, since it may quote what was sent."""

    exception: str
    errorcode: str = ""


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
    try:
        found = _Failure.model_validate_json(reply.content)
    except ValidationError:
        return line.parsed(reply.content, kind)
    # Moodle looks a function up as a record. The plug-in says otherwise that a quiz is missing.
    is_unknown = found.errorcode.startswith("invalidrecord") and function == "quiz_eshkol_read"
    code = "lms_no_plugin" if is_unknown else _CAUSES.get(found.errorcode, "lms_moodle_error")
    name = found.errorcode if found.errorcode.isidentifier() else ""
    raise Refusal(code, site=line.site, function=function, name=name[:30])


def as_text(text: str, text_format: int) -> tuple[str, bool]:
    """And whether it shows a picture or a file."""
    return read_html(text) if text_format in _WITH_TAGS else (text.replace("\r\n", "\n"), False)


def _flat(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Moodle nests a form's fields as `grades[0][userid]`."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flat(f"{name}[{key}]" if name else key, item)
    elif value is not None:
        yield name, str(value)
