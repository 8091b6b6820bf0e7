"""Signing in by OpenID Connect. What it needs between its two steps stays in the browser."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from eshkol_courses.accounts import Identity
from eshkol_courses.settings import is_safe
from eshkol_courses.site import Site
from eshkol_marking.wording import Refusal

CALLBACK = "/institution/callback"
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_SECONDS, _LEEWAY, _KEPT_SECONDS = 15, 120, 600


def begin(site: Site, link: str) -> tuple[str, str]:
    """Where to send the browser, and what it must bring back in a cookie."""
    state, nonce, verifier = (secrets.token_urlsafe(36) for _ in range(3))
    with _provider(site) as (client, about):
        address, _ = client.create_authorization_url(
            about["authorization_endpoint"], state, verifier, nonce=nonce
        )
    return address, ".".join((state, nonce, verifier, link))


def finish(site: Site, kept: str, given_state: str, code: str) -> tuple[Identity, str]:
    """Who has signed in, and the link that she began with, if any."""
    state, nonce, verifier, link = [*kept.split("."), "", "", ""][:4]
    if not (verifier and code and secrets.compare_digest(state.encode(), given_state.encode())):
        raise Refusal("institution_failed")
    own = site.settings.oidc_client_id or ""
    with _provider(site) as (client, about):
        token = client.fetch_token(about["token_endpoint"], code=code, code_verifier=verifier)
        keys = KeySet.import_key_set(_get(about["jwks_uri"]))
        rules = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        found = jwt.decode(token["id_token"], keys, registry=rules)
        expected: Any = {"iss": {"value": about["issuer"]}, "aud": {"value": own}}
        known = {"nonce": nonce, "client_id": own, "access_token": token.get("access_token")}
        CodeIDToken(found.claims, found.header, expected, known).validate(leeway=_LEEWAY)
        return Identity(about["issuer"], str(found.claims["sub"])), link


@contextmanager
def _provider(site: Site) -> Iterator[tuple[Any, dict[str, Any]]]:
    settings = site.settings
    if not (settings.oidc_issuer and settings.oidc_client_secret):
        raise Refusal("not_found")
    issuer = settings.oidc_issuer.rstrip("/")
    try:
        about = _described(issuer, int(time.monotonic() / _KEPT_SECONDS))
        if about["issuer"].rstrip("/") != issuer or not all(is_safe(about[e]) for e in _ENDPOINTS):
            raise AuthlibBaseError("another issuer, or an endpoint without https")
        ways = about.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        with OAuth2Client(
            settings.oidc_client_id,
            settings.oidc_client_secret.get_secret_value(),
            "client_secret_basic" if "client_secret_basic" in ways else "client_secret_post",
            scope="openid",
            redirect_uri=site.address + CALLBACK,
            code_challenge_method="S256",
            timeout=_SECONDS,
        ) as client:
            yield client, about
    except (httpx2.HTTPError, AuthlibBaseError, JoseError, KeyError, ValueError) as error:
        cause = getattr(error, "error", None) or type(error).__name__
        logging.getLogger("eshkol").warning("signing in at %s failed: %s", issuer, cause)
        raise Refusal("institution_failed") from None


@lru_cache(maxsize=1)
def _described(issuer: str, period: int) -> Any:
    """Kept for a while, since anyone at all can ask to sign in."""
    return _get(f"{issuer}/.well-known/openid-configuration")


def _get(address: str) -> Any:
    return httpx2.get(address, timeout=_SECONDS).raise_for_status().json()
