import pytest
from hypothesis import given
from hypothesis import strategies as st

from eshkol_clusterer.features.hashing import Vocabulary, character_ngrams, word_ngrams
from eshkol_clusterer.features.words import fold, split_words
from eshkol_common.models import choose_model
from eshkol_common.text import duplicate_key, flat_key, model_text


@pytest.mark.parametrize(
    "texts",
    [
        ["חַמְצָן", "חמצן"],
        ["בית־ספר", "בית-ספר"],
        ['ע"י', "ע״י", "ע''י", "ע”י"],
        ["\u200fחמצן\u202c", " חמצן\n", "\ufeffחמצן"],
        ["two  words", "two\xa0words", "two\r\nwords"],
        [
            "It repeats a block of code.",
            "It repeats\n    a block\n  of code. ",
            " It repeats a\n block of code.",
        ],
        ["if a:\n    b\nc", "if  a:\r\n\tb \r\n\r\nc", "  if a:\n  \xa0 b\n  c"],
        ["é", "e\u0301"],
        ["", " \t\n", "\u200f\xa0"],
    ],
)
def test_spellings_of_one_answer_share_a_key(texts):
    assert len(set(map(duplicate_key, texts))) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10²", "102"),
        ("a≠b", "a=b"),
        ("x∉A", "x∈A"),
        ("Aa", "aa"),
        ("CO", "Co"),
        ("-5", "5"),
        ("1½", "11/2"),
        ("בית־ספר", "ביתספר"),
        ("f''", 'f"'),
        ("for x in y:\n  f(x)\n  g()", "for x in y:\n  f(x)\ng()"),
        ("def f():\n\treturn 1", "def f():\nreturn 1"),
        ("def f(): return 1", "def f():\nreturn 1"),
        ("- name: a\n  port: 1", "- name: a\nport: 1"),
        ("לכל מספר\n  הוסף\n  הדפס", "לכל מספר\n  הוסף\nהדפס"),
        ("a\u0332 b", "a b\u0332"),
        ("a\u0332 b", "a\u0336 b"),
    ],
)
def test_different_meanings_stay_apart(one, other):
    assert duplicate_key(one) != duplicate_key(other)
    assert model_text(one) != model_text(other)


def test_the_model_gets_characters_that_it_knows():
    assert model_text("CO₂ + O₂, 10⁻², a≠b") == "CO2 + O2, 10^-2, a!=b"


def test_the_model_reads_drawn_lines_as_signs_around_whole_letters():
    assert model_text("do\u0332g\u0332s n\u0336o\u0336") == "d_og_s ~~no~~"


@given(st.text() | st.lists(st.sampled_from([*"\n\r\t a.:=", "if ", "  "])).map("".join))
def test_a_key_is_its_own_key_and_has_the_same_words(text):
    assert duplicate_key(duplicate_key(text)) == duplicate_key(text)
    assert flat_key(duplicate_key(text)) == flat_key(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('לא, אין חמצן ע"י בית-ספר', ["לא", "אין", "חמצן", 'ע"י', "בית", "ספר"]),
        ("It isn't -1.5; pH<7!", ["It", "isn't", "-1.5", "pH", "<", "7"]),
        ("แกน", ["แ", "ก", "น"]),
        ("地轴倾斜。", ["地", "轴", "倾", "斜"]),
        ("पृथ्वी झुकी है।", ["पृथ्वी", "झुकी", "है"]),
    ],
)
def test_words_keep_negation_signs_and_scripts(text, words):
    assert split_words(text) == words


@pytest.mark.parametrize(("one", "other"), [("המוגלובין", "להמוגלובין"), ("חמצן", "חמצנ")])
def test_character_ngrams_match_prefixes_and_final_letters(one, other):
    counted = character_ngrams([fold(one), fold(other)], range(3, 7))
    assert len(Vocabulary(counted)) >= 0.8 * counted.starts[1]


@given(st.lists(st.text("ab ש", max_size=12), min_size=1, max_size=4), st.booleans())
def test_hashed_ngrams_count_as_sliced_ones_do(texts, within_words):
    counted = character_ngrams(texts, range(2, 5), within_words=within_words)
    for row, text in enumerate(f" {text} " for text in texts):
        grams = [text[i : i + n] for n in range(2, 5) for i in range(len(text) - n + 1)]
        grams = [gram for gram in grams if not (within_words and " " in gram[1:-1])]
        own = counted.counts[counted.starts[row] : counted.starts[row + 1]]
        assert sorted(own) == sorted(map(grams.count, set(grams)))


def test_word_pairs_keep_their_order_and_their_text():
    counted = word_ngrams([["a", "b"], ["b", "a"], ["a", "x", "b"], []], range(1, 3))
    shared = Vocabulary(counted).columns(counted.hashes) == 0
    assert counted.total(shared * 1).tolist() == [1, 0, 1, 0]


def test_mostly_hebrew_answers_choose_alephbert():
    assert choose_model(["חסר ATP בתאים", "פחות חמצן", "idk", "", "42"]) == "alephbert"
    assert choose_model(["less oxygen", "no idea", "חמצן"]) == "multilingual"
    assert choose_model([]) == "multilingual"
