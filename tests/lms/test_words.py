import json
import re
from pathlib import Path
from string import Formatter

import eshkol_marking.wording

PACKAGE = Path(eshkol_marking.__file__).parent
ENGLISH, HEBREW = (json.loads((PACKAGE / f"words/lms.{n}.json").read_bytes()) for n in ("en", "he"))


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_code_is_worded_in_both_languages():
    source = "".join(path.read_text("utf-8") for path in PACKAGE.parents[1].rglob("*.py"))
    codes = set(re.findall(r'(?:Refusal|Notice)\(\s*"(lms_\w+)"', source))
    own = "".join(path.read_text("utf-8") for path in (PACKAGE / "lms").glob("*.py"))
    codes |= set(re.findall(r'"(lms_\w+)"', own))
    known = set(eshkol_marking.wording.texts(PACKAGE / "words", "en"))
    assert len(codes) > 40
    assert codes - known == set()
    assert {c: fields(t) for c, t in HEBREW.items()} == {c: fields(t) for c, t in ENGLISH.items()}
