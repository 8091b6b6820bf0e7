"""Her tokens, and which address each may go to.

A file says where it came from, but anybody can write a file. So a token goes only to an LMS whose
address she has given herself: now, or earlier with the same token, or as the only one she uses.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol

import keyring
from keyring.errors import KeyringError
from platformdirs import user_config_path
from pydantic import BaseModel, TypeAdapter, ValidationError

from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.cells import digest
from eshkol_marking.files.formats.encoding import decode
from eshkol_marking.lms import canvas, moodle_assignment, moodle_quiz
from eshkol_marking.lms.activity import Activity
from eshkol_marking.lms.address import Address
from eshkol_marking.lms.line import Line
from eshkol_marking.wording import Notice, Refusal

TOKEN_VARIABLE = "ESHKOL_LMS_TOKEN"
_KEYRING = "Eshkol LMS"
_TOKEN_BYTES = 10_000


class Access(Protocol):
    can_keep: bool  # she chooses whether a token is kept

    def name(self, address: Address) -> None:
        """She has given this address herself."""

    def give(self, address: Address, token: str, *, keep: bool) -> None:
        """And this token, which she was told is for that address."""

    def link(self, address: Address) -> str:
        """Where she lets Eshkol in, if that is not done by a token of her own."""

    def token(self, address: Address) -> str:
        """Refuses with `lms_no_token`, `lms_unnamed` or, where there is a link, `lms_connect`."""

    def worked(self, address: Address) -> None:
        """The LMS has taken the token."""

    def notices(self, address: Address) -> list[Notice]:
        """What to tell her afterwards, once."""


@contextmanager
def reached(
    address: Address, access: Access, sleep: Callable[[float], None] | None = None
) -> Iterator[Activity]:
    access.token(address)
    with closing(Line(address.site, lambda: access.token(address), sleep)) as line:
        if address.lms == "Canvas":
            yield canvas.open_activity(line, address)
        elif address.is_quiz:
            yield moodle_quiz.Quiz(line, address)
        else:
            yield moodle_assignment.Assignment(line, address)
    access.worked(address)


def checked_token(text: str) -> str:
    token = text.strip()
    if not (token.isascii() and token.isprintable()) or " " in token or len(token) > _TOKEN_BYTES:
        raise Refusal("lms_token_letters")
    return token


class _Site(BaseModel):
    fingerprint: str  # of the token that last worked there
    is_in_keyring: bool = False  # which may ask to be unlocked


_SITES = TypeAdapter(dict[str, _Site])


class OwnAccess:
    """On her computer: what she typed, or else a file, the environment or the keyring."""

    can_keep = True

    def __init__(self, token_file: Path | None = None, *, keep: bool = False) -> None:
        self._token_file, self._keeps = token_file, keep
        self._named: set[str] = set()
        self._tokens: dict[str, str] = {}
        self._notices: list[Notice] = []

    def name(self, address: Address) -> None:
        self._named.add(address.site)

    def give(self, address: Address, token: str, *, keep: bool) -> None:
        if address.site not in self._named and address.site not in _sites():
            raise Refusal("lms_unnamed", site=address.site)
        if token := checked_token(token):
            self._tokens[address.site], self._keeps = token, keep

    def link(self, address: Address) -> str:
        return ""

    def token(self, address: Address) -> str:
        if address.site not in self._tokens:
            self._tokens[address.site] = self._find(address)
        return self._tokens[address.site]

    def worked(self, address: Address) -> None:
        sites, site, token = _sites(), address.site, self.token(address)
        now = _Site(fingerprint=digest(token), is_in_keyring=_is_kept(sites, site))
        if self._keeps:
            self._keeps = False
            try:
                keyring.set_password(_KEYRING, site, token)
                now.is_in_keyring = True
            except KeyringError:
                self._notices.append(Notice("lms_token_not_kept"))
        if sites.get(site) != now:
            with suppress(OSError, Refusal):  # she will then be asked for the address again
                _settings_file().parent.mkdir(parents=True, exist_ok=True)
                write_atomically(_settings_file(), _SITES.dump_json(sites | {site: now}))

    def notices(self, address: Address) -> list[Notice]:
        told, self._notices = self._notices, []
        return told

    def _find(self, address: Address) -> str:
        sites, site = _sites(), address.site
        if site not in self._named and site not in sites:
            raise Refusal("lms_unnamed", site=site)
        file = self._token_file
        given = checked_token(_read(file) if file else os.environ.get(TOKEN_VARIABLE, ""))
        owners = [name for name, own in sites.items() if own.fingerprint == digest(given)]
        is_meant = site in self._named or len(sites) == 1
        if given and (site in owners or (is_meant and not owners)):
            return given
        with suppress(KeyringError):
            if _is_kept(sites, site) and (token := keyring.get_password(_KEYRING, site)):
                return token
        if not given:
            raise Refusal("lms_no_token", site=site, how=how_to_get(address))
        if site not in self._named:
            raise Refusal("lms_unnamed", site=site)
        return given  # one LMS may have two names


def _is_kept(sites: dict[str, _Site], site: str) -> bool:
    return site in sites and sites[site].is_in_keyring


def how_to_get(address: Address) -> Notice:
    return Notice("lms_canvas_token" if address.lms == "Canvas" else "lms_moodle_token")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return decode(stream.read(_TOKEN_BYTES + 1), None)[0]
    except (OSError, Refusal):
        raise Refusal("lms_token_file") from None


def _sites() -> dict[str, _Site]:
    with suppress(OSError, ValidationError):
        return _SITES.validate_json(_settings_file().read_bytes())
    return {}


def _settings_file() -> Path:
    return user_config_path("eshkol", appauthor=False) / "lms.json"
