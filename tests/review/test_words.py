"""Both languages have words for all that the page can say."""

import re
from importlib.resources import files
from pathlib import Path

from eshkol.v1 import results_pb2
from eshkol_marking.files.attachments import missing
from review.running import words
from samples import write_csv

ENGLISH, HEBREW = words("en"), words("he")
SOURCES = "\n".join(
    path.read_text("utf-8")
    for package, pattern in (("eshkol_web", "**/*.js"), ("eshkol_marking.reports", "*.html"))
    for path in Path(str(files(package))).glob(pattern)
)


def test_both_languages_have_the_same_entries_and_blanks():
    def blanks(words):
        return {key: set(re.findall(r"{\w+}", str(entry))) for key, entry in words.items()}

    assert blanks(ENGLISH) == blanks(HEBREW)


def test_the_hebrew_has_no_english_but_the_names_of_things():
    latin = set(re.findall("[A-Za-z]+", re.sub(r"{\w+}", "", str(list(HEBREW.values())))))
    assert latin <= {"Enter", "English"}


def test_everything_that_can_be_said_has_words():
    needed = set(re.findall(r'\bt\("([\w.]*\w)"', SOURCES))
    reasons = results_pb2.ReviewReason.keys()[1:]
    needed |= {f"reason.{name.removeprefix('REVIEW_REASON_').lower()}" for name in reasons}
    assert len(needed) > 100
    assert needed - set(ENGLISH) == set()


def test_an_answer_that_the_download_lacks_is_said_so_in_hebrew(start, tmp_path):
    rows = [{"id": "s1", "answer": "כי הציר נטוי"}, {"id": "s2", "answer": missing("s2")}]
    with start(write_csv(tmp_path / "in.csv", rows)) as review:
        found = review.call("answers", language="he", question=0)["answers"]
    assert ["חסרה" in str(answer["text"]) for answer in found] == [False, True]
