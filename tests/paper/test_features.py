import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import mutual_info_score

from eshkol_clusterer.features import ngrams, selection
from eshkol_common.text import model_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("חַמְצָן", ["חמצן"]),
        ("בית־ספר", ["בית", "ספר"]),
        ("ע\"י ע״י ע''י ע”י", ['ע"י'] * 4),
        ("לא, אין חמצן.", ["לא", "אין", "חמצן"]),
        ("ב-5 מעלות", ["ב", "5", "מעלות"]),
        ("It doesn’t, can't, won't", ["it", "does", "not", "can", "not", "will", "not"]),
        ("-5 or 1.5 CO₂", ["-5", "or", "1.5", "co2"]),
        ("a≠b, a=b, pH<7", ["a", "!=", "b", "a", "=", "b", "ph", "<", "7"]),
        ("10² 102", ["10", "^", "2", "102"]),
        ("ऑक्सीजन नहीं", ["ऑक्सीजन", "नहीं"]),
        ("?!", []),
    ],
)
def test_tokens(text, expected):
    assert ngrams.tokens(model_text(text)) == expected


def test_lemmas_join_inflections_and_keep_negation():
    found = ngrams.ngram_analyser("en")("The cells weren't dividing")
    assert {"word:cells", "lemma:cell be not", "lemma:not divide"} <= found
    assert not any(name.startswith("lemma:") for name in ngrams.ngram_analyser(None)("cells"))


def test_hebrew_prefixes_and_final_letters_share_character_ngrams():
    analyse = ngrams.ngram_analyser("he")
    assert {"המוג", "ובינ"} <= analyse("המוגלובין") & analyse("להמוגלובין")
    assert "חמצנ" in analyse("חמצן") & analyse("חמצנ")
    assert "lemma:לא" in analyse("הדם לא נושא חמצן")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The blood carries oxygen to the cells", "en"),
        ("הדם מוביל חמצן אל התאים בגוף", "he"),
        ("Das Blut bringt Sauerstoff zu den Zellen", None),
        ("42", None),
    ],
)
def test_guess_language(text, language):
    assert ngrams.guess_language([text]) == language


def test_presence_is_bounded_and_reaches_texts_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(ngrams, "VOCABULARY_SAMPLE", 2)
    monkeypatch.setattr(ngrams, "MOST_FEATURES", 2)
    matrix = ngrams.presence(["a c c", "c b a", "c z", "b", "a"], lambda text: set(text.split()))
    assert matrix.toarray().tolist() == [[1, 1], [1, 1], [0, 1], [0, 0], [1, 0]]


def test_information_gain_is_mutual_information_in_bits():
    rng = np.random.default_rng(0)
    rows, level = (rng.random((60, 12)) < 0.3).astype(np.float32), rng.integers(3, size=60)
    expected = [mutual_info_score(level, column) / np.log(2) for column in rows.T.astype(int)]
    gain = selection.information_gain(sparse.csr_array(rows), level / 2)
    np.testing.assert_allclose(gain, expected, atol=1e-9)


def test_information_gain_splits_real_features_at_the_median():
    rows = np.array([[-3.0, 1], [-2, 9], [-1, 2], [-0.5, 8]])
    assert selection.information_gain(rows, np.array([0.0, 0, 1, 1])).tolist() == [1, 0]


def test_ties_in_gain_go_to_the_feature_that_varies_most():
    gain, variance = np.array([0, 0.5, 0, 0]), np.array([0.1, 0.01, 0.2, 0])
    assert selection.best_features(gain, variance, 2).tolist() == [1, 2]
    assert selection.best_features(gain, variance, 9).tolist() == [1, 2, 0, 3]


def test_frequency_counts_answers_and_not_items():
    matrix = sparse.csr_array(np.array([[1.0, 0], [0, 1], [0, 1]]))
    assert selection.frequent_features(matrix, np.array([20, 1, 1]), 20).tolist() == [0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_principal_components_match_scikit_learn(monkeypatch, form):
    monkeypatch.setattr(selection, "PCA_SAMPLE", 30)
    rows = (np.random.default_rng(0).random((70, 50)) < 0.3).astype(np.float32)
    expected = PCA(5, svd_solver="full").fit(rows[:30]).transform(rows)
    found = selection.principal_components(form(rows), 5)
    np.testing.assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-3)
    assert selection.principal_components(form(rows), 500).shape == (70, 29)
