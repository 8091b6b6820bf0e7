"""The models that have short names, and the choice between them."""

import re
from collections.abc import Iterable

ALIASES = {
    "alephbert": "onlplab/alephbert-base",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}

_HEBREW = re.compile("[\u05d0-\u05ea]")
_LETTER = re.compile(r"[^\W\d_]")


def choose_model(texts: Iterable[str]) -> str:
    """AlephBERT if most answers with letters are mostly in Hebrew ones."""
    votes = [
        2 * len(_HEBREW.findall(text)) > letters
        for text in texts
        if (letters := len(_LETTER.findall(text)))
    ]
    return "alephbert" if 2 * sum(votes) > len(votes) else "multilingual"
