"""The flags of `eshkol serve courses`. Each is also an ESHKOL_* variable."""

from ipaddress import ip_address
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from eshkol import InputError
from eshkol_marking.lms.address import site_of
from eshkol_marking.wording import Refusal

_LMS_KEY_CHARACTERS = 32


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT, such as 127.0.0.1:8400")
    return host.strip("[]"), int(port)


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def is_safe(url: str) -> bool:
    """Whether what is sent there cannot be read on the way."""
    parts = urlsplit(url)
    is_here = parts.scheme == "http" and is_loopback(parts.hostname)
    return is_here or (parts.scheme == "https" and bool(parts.hostname))


def _lms_site(text: str) -> str:
    try:
        return site_of(text)
    except Refusal:
        raise ValueError("it must be an https address, such as https://lms.example.edu") from None


class Settings(BaseSettings):
    """Serve the marking page to a course's lead and her markers."""

    model_config = SettingsConfigDict(
        env_prefix="ESHKOL_",
        env_ignore_empty=True,
        cli_kebab_case=True,
        cli_implicit_flags=True,
        cli_hide_none_type=True,
    )

    listen: str = Field("127.0.0.1:8400", description="HOST:PORT; port 0 takes any free port")
    database: str | None = Field(
        None, description="postgresql://USER@HOST/NAME or sqlite:///PATH; by default a file here"
    )
    public_url: str | None = Field(
        None, description="the https address that people open, where your proxy ends TLS"
    )
    metrics_listen: str = Field(
        "auto",
        description="HOST:PORT for Prometheus, or off; auto takes the usual port on loopback, "
        "or any free one if that is taken",
    )
    first_link: bool = Field(True, description="print a lead's sign-in link at the first start")
    link_days: float = Field(7, gt=0, le=90, description="how long an unused link lasts")
    session_days: float = Field(30, gt=0, le=400, description="how long a sign-in lasts")
    open_exams: int = Field(20, ge=1, description="how many exams a replica keeps in memory")

    oidc_issuer: str | None = Field(None, description="your institution's OpenID Connect issuer")
    oidc_client_id: str | None = Field(None, description="this server's client id there")
    oidc_client_secret: SecretStr | None = Field(None, description="and its secret")

    embedder: str | None = Field(None, description="use a running embedder")
    clusterer: str | None = Field(None, description="use a running clusterer")
    reader: str | None = Field(None, description="use a running reader")
    key: SecretStr | None = Field(None, description="their bearer key")
    key_file: Path | None = Field(None, description="or a file whose first line is that key")
    tls: bool = Field(False, description="call them by TLS, trusting the public roots")
    tls_ca: Path | None = Field(None, description="call them by TLS, trusting this CA")
    tls_cert: Path | None = Field(None, description="a client certificate, for mutual TLS")
    tls_key: Path | None = Field(None, description="that certificate's private key")
    model: str | None = Field(None, description="for its own embedder; by default, by each exam")
    precision: str | None = Field(None, description="for its own embedder; int8 is faster on a CPU")

    lms_sites: list[str] = Field([], description="the only LMS addresses that it will call")
    lms_key: SecretStr | None = Field(None, description="encrypts people's LMS tokens")
    canvas_url: str | None = Field(None, description="which of those addresses is Canvas")
    canvas_client_id: str = Field("", description="of Canvas's developer key")
    canvas_client_secret: SecretStr | None = Field(None, description="and its secret")

    @field_validator("listen")
    @classmethod
    def _is_address(cls, value: str) -> str:
        split_address(value)
        return value

    @field_validator("metrics_listen")
    @classmethod
    def _is_metrics_address(cls, value: str) -> str:
        return value if value in ("auto", "off") else cls._is_address(value)

    @field_validator("public_url")
    @classmethod
    def _is_origin(cls, value: str | None) -> str | None:
        """Spelt as a browser spells it in `Origin`."""
        if value is None:
            return None
        parts = urlsplit(value.lower())
        if not is_safe(value):
            raise ValueError("it must begin with https://, or sign-ins would travel unencrypted")
        if parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc:
            raise ValueError("it must be a host alone, such as https://eshkol.example.edu")
        is_usual = parts.port == (443 if parts.scheme == "https" else 80)
        host = parts.netloc.rpartition(":")[0] if is_usual else parts.netloc
        return f"{parts.scheme}://{host.encode('idna').decode()}"

    @field_validator("lms_sites")
    @classmethod
    def _are_sites(cls, value: list[str]) -> list[str]:
        return [_lms_site(one) for one in value]

    @field_validator("canvas_url")
    @classmethod
    def _is_site(cls, value: str | None) -> str | None:
        return value and _lms_site(value)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.is_https or is_loopback(split_address(self.listen)[0])):
            raise ValueError(
                f"{self.listen} can be reached from other computers, and this server does not "
                "encrypt. Put a proxy that does in front of it, and give its https address as "
                "--public-url"
            )
        oidc = (self.oidc_issuer, self.oidc_client_id, self.oidc_client_secret)
        if any(oidc) and not all(oidc):
            raise ValueError("--oidc-issuer, --oidc-client-id and --oidc-client-secret go together")
        if self.oidc_issuer and not is_safe(self.oidc_issuer):
            raise ValueError("--oidc-issuer must begin with https://")
        if self.embedder and (self.model or self.precision):
            raise ValueError("a running embedder has its own model: drop --embedder, or --model")
        if self.lms_sites and len(self.lms_key or "") < _LMS_KEY_CHARACTERS:
            raise ValueError(
                f"--lms-sites needs --lms-key, of {_LMS_KEY_CHARACTERS} random characters or more"
            )
        canvas = (self.canvas_url, self.canvas_client_id, self.canvas_client_secret)
        if any(canvas) and not (all(canvas) and self.canvas_url in self.lms_sites):
            raise ValueError(
                "--canvas-url, --canvas-client-id and --canvas-client-secret go together, and "
                "the first must be among --lms-sites"
            )
        return self

    def bearer_key(self) -> str | None:
        if not self.key_file:
            return self.key.get_secret_value() if self.key else None
        try:
            return self.key_file.read_text().split()[0]
        except (OSError, ValueError, IndexError):
            raise InputError(f"cannot read a key from {self.key_file}") from None

    @property
    def is_https(self) -> bool:
        return (self.public_url or "").startswith("https:")
