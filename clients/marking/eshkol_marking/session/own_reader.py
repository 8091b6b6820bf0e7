"""A reader that the teacher sets up herself, for an endpoint that she names.

The endpoint and the model are remembered in her settings. The key is in the system's keyring, or
only in memory, and goes to no other address than the one that it was given for.
"""

import threading
from contextlib import suppress
from pathlib import Path

import httpx2
import keyring
from keyring.errors import KeyringError
from platformdirs import user_config_path
from pydantic import BaseModel, TypeAdapter, ValidationError

from eshkol import Client, EshkolError
from eshkol_common.endpoint import base_url
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.wording import Notice, Refusal

_KEYRING = "Eshkol"
_LIST_SECONDS = 15


class Choice(BaseModel):
    url: str = ""
    model: str = ""
    has_key: bool = False  # in the keyring, which may ask to be unlocked


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model] | None  # Ollama says null until it has one


_LIST: TypeAdapter[_Models | list[_Model]] = TypeAdapter(_Models | list[_Model])


class OwnReader:
    """Nothing starts, and nothing is called, until she asks."""

    def __init__(self) -> None:
        self.client: Client | None = None
        self._keys: dict[str, str] = {}  # by URL
        self._lock = threading.Lock()

    def last(self) -> Choice:
        with suppress(OSError, ValidationError):
            return Choice.model_validate_json(_settings_file().read_bytes())
        return Choice()

    def has_key(self, url: str) -> bool:
        last = self.last()
        return bool(self._keys.get(url)) or (last.url == url and last.has_key)

    def models(self, url: str, key: str) -> list[str]:
        url = checked_url(url)
        key = self._key(url, key)
        try:
            reply = httpx2.get(
                f"{url}/models",
                headers={"authorization": f"Bearer {key}"} if key else {},
                timeout=_LIST_SECONDS,
                trust_env=url.startswith("https:"),  # a proxy must not be able to read the key
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError):
            raise Refusal("endpoint_silent", endpoint=url) from None
        if reply.status_code in (401, 403):
            raise Refusal("endpoint_key", endpoint=url)
        try:
            listed = _LIST.validate_json(reply.content if reply.is_success else b"")
        except ValidationError:
            raise Refusal("endpoint_no_list", endpoint=url, ending="/v1") from None
        models = listed.data if isinstance(listed, _Models) else listed
        if not models:
            raise Refusal("endpoint_empty", endpoint=url)
        return sorted({model.id for model in models})

    def start(self, url: str, model: str, key: str) -> Client:
        """The one before it ends, with any call that it had under way."""
        url = checked_url(url)
        self._keys[url] = key = self._key(url, key)
        started = Client.local_reader(url, model, key)
        self._replace(started)
        return started

    def remember(self, url: str, model: str, keeps_key: bool) -> Notice | None:
        """Says where the key now is, if there is one."""
        last, key = self.last(), self._keys.get(url)
        choice = Choice(url=url, model=model)
        with suppress(KeyringError):
            if last.has_key:
                keyring.delete_password(_KEYRING, last.url)
        with suppress(KeyringError):
            if key and keeps_key:
                keyring.set_password(_KEYRING, url, key)
                choice.has_key = True
        _settings_file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_settings_file(), choice.model_dump_json().encode())
        return Notice("key_in_keyring" if choice.has_key else "key_in_memory") if key else None

    def close(self) -> None:
        self._replace(None)

    def _replace(self, client: Client | None) -> None:
        with self._lock:
            before, self.client = self.client, client
        if before:
            before.close()

    def _key(self, url: str, typed: str) -> str:
        key = typed.strip() or self._keys.get(url, "")
        if not (key.isascii() and key.isprintable()):
            raise Refusal("endpoint_key_letters")
        if not key and self.has_key(url):
            with suppress(KeyringError):
                return keyring.get_password(_KEYRING, url) or ""
        return key


def checked_url(text: str) -> str:
    try:
        return base_url(text)
    except ValueError:
        raise Refusal("endpoint_address", example="http://127.0.0.1:8080/v1") from None


def explained(error: EshkolError) -> EshkolError:
    """The server's own words send her to a variable, and she typed the key."""
    return Refusal("endpoint_key", **error.fields) if error.code == "reader_key" else error


def _settings_file() -> Path:
    return user_config_path("eshkol", appauthor=False) / "reader.json"
