"""Where local mode keeps the vectors that it has computed."""

import os
from pathlib import Path


def cache_file() -> Path:
    """Deleting it clears the cache, and loses nothing but time."""
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("ESHKOL_CACHE_DIR") or Path(base, "eshkol")) / "vectors.sqlite"
