"""Errors that a caller is meant to read. Their messages never quote an answer's text."""


class InputError(ValueError):
    """The request cannot succeed as it stands."""


class NotReadyError(Exception):
    """The request is well formed, but something that it needs is missing."""


class BusyError(Exception):
    """The server is full; the same request can succeed later."""


class UnavailableError(Exception):
    """The server, or one that it depends on, cannot work at present."""


class ModelError(Exception):
    """A model cannot be loaded, or gave something that is not a vector."""


class AbandonedError(Exception):
    """The caller has gone, so its work stopped."""


class WrongKeyError(Exception):
    """The caller's key is missing, or is not one of the server's."""


def check_limit(what: str, value: int, limit: int) -> None:
    if value > limit:
        raise InputError(f"too many {what}: {value:,}, and the limit is {limit:,}")
