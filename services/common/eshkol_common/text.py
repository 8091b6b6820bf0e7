"""The derived forms of an answer: its keys, and the text that a model reads.

The original is never changed. This module uses the standard library alone.
"""

import re
import unicodedata
from itertools import groupby

# Each follows the letter that it draws a line under or through, so plain text can show both.
UNDERLINE, STRIKE = "\u0332", "\u0336"

# Direction marks, soft hyphens, zero-width spaces and control characters. The joiners
# U+200C and U+200D stay, because they are part of Persian and Indic spelling.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
# Vowel points and cantillation. The gaps are punctuation: maqaf, paseq, sof pasuq, nun hafukha.
_HEBREW_POINTS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]")
_PUNCTUATION = list(
    zip("\u05be\u05f4\u201c\u201d\u201e\u05f3\u2018\u2019", '-""""\'\'\'', strict=True)
)
# Only inside a Hebrew word: f'' is a second derivative.
_TYPED_GERSHAYIM = re.compile("(?<=[\u05d0-\u05ea])''(?=[\u05d0-\u05ea])")
_SUPERSCRIPTS = re.compile("[\xb2\xb3\xb9\u2070-\u207f]+")
_FRACTION_AFTER_DIGIT = re.compile("(?<=[0-9])(?=[\xbc-\xbe\u2150-\u215e])")
_NEGATED_SYMBOL = re.compile("(.)\u0338")
_RESPELLED = re.compile("[^ -~\u05d0-\u05ea]")  # plain Hebrew, like ASCII, never is
_LETTER = re.compile(".[\u0300-\u036f]*+", re.DOTALL)
_OPENS_BLOCK = re.compile(
    r"^(?:def|class|if|elif|else|for|while|try|except|finally|with)\b.*:$", re.MULTILINE
)
_CODE = re.compile(r"[:{}]$|=|<-|\w[(\[]|^(?:- )?[\w.\"'-]++: |: ?#", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.?!]$", re.MULTILINE)


def strip_invisible(text: str) -> str:
    """Drop direction marks and outer white space, as for a header or an id."""
    return _INVISIBLE.sub("", text).strip()


def duplicate_key(text: str) -> str:
    """Answers with one key are the same answer. An empty key is a blank answer.

    Case and punctuation are kept: CO is not Co, and -5 is not 5. So are underlines, strike-outs,
    and the lines of code or of an outline, with a tab for each level of indentation.
    """
    text = _respelled(text)
    if "\n" not in text and "\r" not in text:
        return " ".join(text.split())
    lines = [line for line in text.splitlines() if line.strip()]
    bare = [" ".join(line.split()) for line in lines]
    widths = [len(line[: -len(line.lstrip())].expandtabs()) for line in lines]
    levels = {width: level for level, width in enumerate(sorted(set(widths)))}
    if not _is_laid_out(bare, len(levels) > 1):
        return " ".join(bare)
    return "\n".join("\t" * levels[width] + line for width, line in zip(widths, bare, strict=True))


def flat_key(text: str) -> str:
    """The words alone, on one line: for names and searches, where layout means nothing."""
    return " ".join(_respelled(text.replace(UNDERLINE, "").replace(STRIKE, "")).split())


def _is_laid_out(lines: list[str], is_indented: bool) -> bool:
    """Whether the lines carry meaning. In prose, they and their indentation are accidents."""
    text = "\n".join(lines)
    if not is_indented:
        return bool(_OPENS_BLOCK.search(text))
    return bool(_CODE.search(text)) or (len(lines) > 2 and not _SENTENCE_END.search(text))


def _respelled(text: str) -> str:
    text = text if text.isascii() and text.isprintable() else _INVISIBLE.sub("", text)
    if not text.isascii():
        text = _HEBREW_POINTS.sub("", unicodedata.normalize("NFC", text))
        for typeset, typed in _PUNCTUATION:
            text = text.replace(typeset, typed)
        text = _TYPED_GERSHAYIM.sub('"', text) if "''" in text else text
    return text


def model_text(text: str) -> str:
    """Spell an answer in characters that tokenizers know, without merging meanings."""
    return spelled(duplicate_key(text))


def spelled(key: str) -> str:
    """The model's text for a duplicate key."""
    if key.isascii() or not _RESPELLED.search(key):
        return key
    text = _SUPERSCRIPTS.sub(r"^\g<0>", _FRACTION_AFTER_DIGIT.sub(" ", notated(key)))
    # Tokenizers strip the stroke from ≠ and ∉ as if it were an accent.
    text = _NEGATED_SYMBOL.sub(r"!\1", unicodedata.normalize("NFKD", text))
    return duplicate_key(text.replace("\u2212", "-").replace("\u2044", "/"))


def notated(text: str) -> str:
    """With _underlined_ and ~~struck~~ words, which a model reads better than drawn lines."""
    if UNDERLINE not in text and STRIKE not in text:
        return text
    parts: list[str] = []
    for sign, letters in groupby(
        _LETTER.findall(text),
        lambda letter: "_" * (UNDERLINE in letter) + "~~" * (STRIKE in letter),
    ):
        parts += sign, "".join(letters).replace(UNDERLINE, "").replace(STRIKE, ""), sign[::-1]
    return "".join(parts)
