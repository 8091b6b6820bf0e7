"""Everything that the SDK raises."""


class EshkolError(Exception):
    """The base of the others, and itself raised for a fault in a server."""


class InputError(EshkolError, ValueError):
    """The input is wrong or too large. Sending it again cannot help."""


class NotReadyError(EshkolError):
    """Something is needed first, such as a mark or an embedder."""


class AccessError(EshkolError):
    """The server refused the key."""


class BusyError(EshkolError):
    """The server stayed full for as long as the SDK retried."""


class UnavailableError(EshkolError):
    """The server cannot be reached."""


class DeadlineError(EshkolError, TimeoutError):
    """The client's timeout passed."""


class StartError(EshkolError):
    """A local server did not start, as when its model cannot be loaded."""
