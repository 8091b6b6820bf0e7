"""The address in her browser: which LMS it is, where, and which quiz or assignment."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Literal
from urllib.parse import parse_qs, urlsplit

from eshkol_common.text import strip_invisible
from eshkol_marking.wording import Refusal

_ID = r"\d{1,19}(?:~\d{1,19})?"
_CANVAS = re.compile(
    rf"/courses/({_ID})/(?:(quizzes|assignments)/({_ID})(?:/.*)?|gradebook/speed_grader)", re.ASCII
)
_MOODLE = re.compile(r"((?:/[\w~%-][\w.~%-]*)*)/mod/(quiz|assign)/(view|report|edit)\.php")
_HOST = re.compile(r"[\w.:-]+", re.ASCII)
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    lms: Literal["Canvas", "Moodle"]
    site: str  # all that a token is for
    is_quiz: bool
    id: str
    course: str = ""

    def __str__(self) -> str:
        if self.lms == "Moodle":
            return f"{self.site}/mod/{'quiz' if self.is_quiz else 'assign'}/view.php?id={self.id}"
        kind = "quizzes" if self.is_quiz else "assignments"
        return f"{self.site}/courses/{self.course}/{kind}/{self.id}"

    def named_by(self, text: str) -> "Address":
        """Itself, once she has given any address at the same LMS."""
        if parse(text).site != self.site:
            raise Refusal("lms_other_address", site=self.site)
        return self


def parse(text: str) -> Address:
    """No error repeats the text, which may be a token that was pasted in the wrong place."""
    text = strip_invisible(text).strip()
    text = text if "://" in text else f"https://{text}"
    start, url = origin(text), urlsplit(text)
    query = {name: values[0] for name, values in parse_qs(url.query).items()}
    found = None
    if moodle := _MOODLE.fullmatch(url.path):
        number = query.get("cmid" if moodle[3] == "edit" else "id", "")
        found = Address("Moodle", start + moodle[1], moodle[2] == "quiz", number)
    elif canvas := _CANVAS.fullmatch(url.path):
        number = canvas[3] or query.get("assignment_id", "")
        found = Address("Canvas", start, canvas[2] == "quizzes", number, canvas[1])
    if not found or not re.fullmatch(_ID, found.id, re.ASCII):
        raise Refusal("lms_address")
    return found


def origin(text: str) -> str:
    """The scheme, host and port, in one spelling. It refuses any that could expose a token."""
    try:
        url = urlsplit(text)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
    except ValueError:
        raise Refusal("lms_address") from None
    if url.scheme not in _PORTS or not _HOST.fullmatch(host) or "@" in url.netloc:
        raise Refusal("lms_address")
    if url.scheme == "http" and not _is_loopback(host):
        raise Refusal("lms_not_https")
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}" + ("" if port in (None, _PORTS[url.scheme]) else f":{port}")


def site_of(text: str) -> str:
    """A whole LMS's address, as an operator lists it, in the spelling that `Address` has."""
    return origin(text) + urlsplit(text).path.rstrip("/")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
