"""How a release knows the words that it was given for, without holding them."""

import hashlib

from eshkol_common.text import duplicate_key


def text_hash(text: str) -> str:
    """Equal for equal answers, so new spacing or Hebrew points are no change."""
    return hashlib.sha256(duplicate_key(text).encode()).hexdigest()
