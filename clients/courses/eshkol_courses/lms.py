"""One person's way into the LMSs that the operator has listed. Her tokens are stored encrypted.

Canvas forbids a shared application to ask for pasted tokens, so it is reached by OAuth2.
"""

import hashlib
import logging
import secrets
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from cryptography.fernet import Fernet, InvalidToken
from pydantic import BaseModel
from sqlalchemy import delete, insert, select
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from eshkol_courses.site import Site
from eshkol_courses.tables import lms_tokens
from eshkol_courses.visit import Visit
from eshkol_marking.lms.access import checked_token, how_to_get
from eshkol_marking.lms.address import Address
from eshkol_marking.lms.canvas import SCOPES
from eshkol_marking.wording import Notice, Refusal, word

CONNECT, CALLBACK = "/canvas/connect", "/canvas/callback"
_SECONDS, _CONSENT_SECONDS = 15, 900
_EARLY = 300  # seconds before a token runs out, which is more than a request may wait


class _Secret(BaseModel):
    # A row that is copied to another person or LMS is then of no use.
    person: str
    site: str
    token: str
    refresh_token: str = ""
    expires: float = 0


class StoredAccess:
    can_keep = False

    def __init__(self, site: Site, person: str) -> None:
        assert site.settings.lms_key
        key = hashlib.sha256(site.settings.lms_key.get_secret_value().encode()).digest()
        self._site, self._person, self._cipher = site, person, Fernet(urlsafe_b64encode(key))
        self._known: dict[str, _Secret | None] = {}

    def name(self, address: Address) -> None:
        """Here it is the operator who names addresses."""
        settings = self._site.settings
        if address.site not in settings.lms_sites:
            raise Refusal("lms_not_listed", sites=settings.lms_sites)
        if address.lms == "Canvas" and address.site != settings.canvas_url:
            raise Refusal("lms_no_key", site=address.site)

    def give(self, address: Address, token: str, *, keep: bool) -> None:
        if self.link(address):
            raise Refusal("lms_connect", site=address.site)
        self._save(_Secret(person=self._person, site=address.site, token=checked_token(token)))

    def link(self, address: Address) -> str:
        self.name(address)
        return CONNECT if address.site == self._site.settings.canvas_url else ""

    def token(self, address: Address) -> str:
        is_oauth, secret = bool(self.link(address)), self._load(address.site)
        if not secret or not secret.token:
            code = "lms_connect" if is_oauth else "lms_no_token"
            raise Refusal(code, site=address.site, how=how_to_get(address))
        if secret.expires and secret.expires < time.time() + _EARLY:
            with _canvas(self._site) as (client, url):
                self.take(client.refresh_token(f"{url}/token", secret.refresh_token))
            secret = self._known[address.site] or secret
        return secret.token

    def worked(self, address: Address) -> None:
        pass

    def notices(self, address: Address) -> list[Notice]:
        return []

    def take(self, reply: Any) -> None:
        """Canvas's reply. Authlib carries the refresh token over, since a renewal brings none."""
        secret = _Secret(
            person=self._person,
            site=self._site.settings.canvas_url or "",
            token=checked_token(reply["access_token"]),
            refresh_token=reply.get("refresh_token") or "",
            expires=reply.get("expires_at") or 0,
        )
        self._save(secret)

    def _load(self, site: str) -> _Secret | None:
        if site not in self._known:
            query = select(lms_tokens.c.secret).filter_by(person=self._person, site=site)
            with self._site.database.reading() as sql:
                stored = sql.scalar(query)
            self._known[site] = None
            with suppress(InvalidToken):  # the key was changed, so she is asked again
                secret = stored and _Secret.model_validate_json(self._cipher.decrypt(stored))
                if secret and (secret.person, secret.site) == (self._person, site):
                    self._known[site] = secret
        return self._known[site]

    def _save(self, secret: _Secret) -> None:
        own = {"person": self._person, "site": secret.site}
        sealed = self._cipher.encrypt(secret.model_dump_json().encode()).decode()

        def save() -> None:
            with self._site.database.writing() as sql:
                sql.execute(delete(lms_tokens).filter_by(**own))
                sql.execute(insert(lms_tokens).values(secret=sealed, **own))

        self._site.database.patiently(save)
        self._known[secret.site] = secret


def access_for(site: Site, person: str) -> StoredAccess | None:
    return StoredAccess(site, person) if site.settings.lms_sites else None


def go_to_canvas(visit: Visit) -> Response:
    if not visit.site.settings.canvas_url:
        return _told(visit, "lms_none_listed")
    state = secrets.token_urlsafe(36)
    with _canvas(visit.site) as (client, url):
        address, _ = client.create_authorization_url(f"{url}/auth", state, scope=" ".join(SCOPES))
    visit.set_cookie("canvas", f"{state}.{visit.account.id}", _CONSENT_SECONDS)
    return RedirectResponse(address, 303)


def back_from_canvas(visit: Visit) -> Response:
    """In a tab of its own, beside the one that she came from."""
    query, kept = visit.request.query_params, visit.cookie("canvas")
    visit.set_cookie("canvas", "", 0)
    given, code = f"{query.get('state', '')}.{visit.account.id}", "lms_not_connected"
    if query.get("code") and secrets.compare_digest(kept.encode(), given.encode()):
        with suppress(Refusal), _canvas(visit.site) as (client, url):
            reply = client.fetch_token(f"{url}/token", code=query["code"])
            StoredAccess(visit.site, visit.account.id).take(reply)
            code = "lms_connected"
    return _told(visit, code)


def _told(visit: Visit, code: str) -> Response:
    is_hebrew = visit.request.headers.get("accept-language", "").startswith("he")
    return PlainTextResponse(word(Notice(code), "he" if is_hebrew else "en"))


@contextmanager
def _canvas(site: Site) -> Iterator[tuple[Any, str]]:
    settings = site.settings
    if not (url := settings.canvas_url) or not settings.canvas_client_secret:
        raise Refusal("not_found")
    try:
        with OAuth2Client(
            settings.canvas_client_id,
            settings.canvas_client_secret.get_secret_value(),
            "client_secret_post",
            redirect_uri=site.address + CALLBACK,
            headers={"user-agent": "Eshkol"},
            timeout=_SECONDS,
            follow_redirects=False,
            trust_env=url.startswith("https:"),
        ) as client:
            yield client, f"{url}/login/oauth2"
    except httpx2.HTTPError:
        raise Refusal("lms_silent", site=url) from None
    except (AuthlibBaseError, KeyError, ValueError) as error:
        cause = getattr(error, "error", None) or type(error).__name__
        logging.getLogger("eshkol").warning("%s gave no token: %s", url, cause)
        raise Refusal("lms_connect", site=url) from None
