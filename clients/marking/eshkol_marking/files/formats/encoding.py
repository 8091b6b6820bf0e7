"""Bytes to text."""

import chardet

from eshkol_marking.files.records import FileError

# What spreadsheets save. A short file would otherwise pass for a rarer code page.
_SAVED_AS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
_SHOWN = dict.fromkeys(("ascii", "utf-8", "utf-8-sig"), "UTF-8")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    name = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_SAVED_AS, compat_names=False
    ).get("encoding")
    if name is None:
        raise FileError("not_a_table")
    try:
        return data.decode(name).lstrip("\ufeff"), _SHOWN.get(name, name)
    except LookupError:
        raise FileError("unknown_encoding", encoding=name) from None
    except ValueError:
        raise FileError("wrong_encoding", encoding=name) from None
