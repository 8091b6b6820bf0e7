"""The address of a language model's endpoint, as the reader and the page both take it."""

from urllib.parse import urlsplit

KEY_VARIABLE = "ESHKOL_READER_KEY"


def base_url(text: str) -> str:
    """Raises ValueError, which does not repeat the text."""
    url = urlsplit(text.strip())
    # The URL is shown to callers and logged.
    if url.username or url.password or url.query or url.fragment:
        raise ValueError(f"leave out any password or query; a key goes in {KEY_VARIABLE}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("it must be a whole URL, such as http://127.0.0.1:8080/v1")
    return url.geturl().rstrip("/").removesuffix("/chat/completions")
