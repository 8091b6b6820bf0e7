import json
import re
from pathlib import Path
from string import Formatter

import eshkol_marking
from eshkol import UnavailableError
from eshkol_marking.wording import Notice, texts, word

PACKAGE = Path(eshkol_marking.__file__).parent
LISTS = ("session", "results", "team")
ENGLISH, HEBREW = (
    {
        code: text
        for name in LISTS
        for code, text in json.loads((PACKAGE / f"words/{name}.{n}.json").read_bytes()).items()
    }
    for n in ("en", "he")
)


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_code_is_worded_in_both_languages():
    source = "".join(
        p.read_text("utf-8") for f in ("session", "record") for p in (PACKAGE / f).rglob("*.py")
    )
    codes = set(re.findall(r'(?:Refusal|Notice|(?<!record)\.act)\(\s*"(\w+)"', source))
    for language in ("en", "he"):
        assert codes - set(texts(PACKAGE / "words", language)) == set()
    assert set(HEBREW) == set(ENGLISH)
    for code, text in HEBREW.items():
        assert fields(text) <= fields(ENGLISH[code]), code
        assert not re.search("[a-z]", re.sub(r"\{.*?\}", "", text)), code
        assert "--" not in ENGLISH[code], code


def test_no_two_lists_share_a_code():
    codes = [
        code for path in PACKAGE.glob("words/*.he.json") for code in json.loads(path.read_bytes())
    ]
    assert [code for code in codes if codes.count(code) > 1] == []


def test_numbers_pick_their_words():
    said = [str(Notice("answers_gone", count=count)) for count in (1, 1200)]
    assert "1 answer that is" in said[0]
    assert "1,200 answers that are" in said[1]


def test_an_unknown_error_keeps_its_english_only_in_english():
    error = UnavailableError("the line is down", "a_new_code")
    assert word(error) == "the line is down"
    assert not re.search("[a-z]", word(error, "he"))
