import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import eshkol
from samples import ENGLISH, public, read_csv, scored

TEXTS, TRUTH = scored(ENGLISH)
FAR, OVAL, TILT = (
    TEXTS.index("In summer we are closer to the sun."),
    TEXTS.index("The closer we get to the sun the warmer the season is."),
    TEXTS.index("Earth is tilted on its axis at 23.5 degrees."),
)


def blobs(size, count, dimension=16):
    draw = np.random.default_rng(0)
    kinds = np.arange(size) % count
    return draw.normal(size=(count, dimension))[kinds] + draw.normal(
        0, 0.1, (size, dimension)
    ), kinds


def numbered(size):
    return [f"answer {number}" for number in range(size)]


def test_kmeans_groups_are_stable_ordered_and_described(marked):
    found = marked(0).group(method="kmeans", count=6)
    assert found == marked(0).group(method="kmeans", count=6)
    sizes = [group.size for group in found.groups]
    assert sizes == sorted(sizes, reverse=True) == [found.labels.count(n) for n in range(6)]
    assert all(found.labels[i] == g.label for g in found.groups for i in g.typical + g.borderline)
    assert len(set(zip(TEXTS, found.labels, strict=True))) == len(set(TEXTS))
    assert {label for text, label in zip(TEXTS, found.labels, strict=True) if not text} == {-1}
    assert "closer" in " ".join(found.groups[found.labels[FAR]].phrases)


def test_the_count_is_found_where_there_is_one(client, marked):
    vectors, kinds = blobs(200, 4)
    labels = client.question(numbered(200), vectors=vectors).group().labels
    assert adjusted_rand_score(kinds, labels) == 1
    assert 3 <= len(marked(0).group().groups) <= 12


@pytest.mark.parametrize("size", [1, 2, 4])
def test_more_groups_than_answers_gives_the_real_count(client, size):
    found = client.question(numbered(size) * 30).group("kmeans", 6)
    assert [group.size for group in found.groups] == [30] * size
    assert [notice.kind for notice in found.notices] == ["adjusted"]


def test_hebrew_sentences_group_by_topic(client):
    rows = read_csv(public("hebrew_topics.csv"))[::3]
    labels = client.question([row["answer"] for row in rows]).group("kmeans", 7).labels
    assert adjusted_rand_score([row["profile"] for row in rows], labels) > 0.15


def test_neighbours_match_brute_force(client):
    vectors = client.embed(TEXTS).vectors
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -2)
    cosines[:, [text == "" for text in TEXTS]] = -2
    question = client.question(TEXTS)
    nearest, within = question.neighbours(count=3), question.neighbours(threshold=0.8)
    for index, text in enumerate(TEXTS):
        expected = np.sort(cosines[index])[:-4:-1] if text else []
        assert nearest.similarities[index] == pytest.approx(expected, abs=1e-5)
        assert [cosines[index, n.index] for n in nearest[index]] == pytest.approx(
            expected, abs=1e-5
        )
        assert set(within.indexes[index]) == set(
            np.flatnonzero(cosines[index] >= 0.8) if text else []
        )


def test_neighbours_among_equal_answers_never_include_self_or_padding(client):
    question = client.question(["the tilt"] * 3)
    for found in (question.neighbours(count=10), question.neighbours(threshold=1)):
        assert found.indexes == [[1, 2], [0, 2], [0, 1]]
        assert max(map(max, found.similarities)) <= 1
    assert client.question(["alone"]).neighbours().indexes == [[]]


def test_groups_follow_the_marks(marked):
    question = marked()
    grades = question.grade(include_map=True)
    assert all(grades.groups[a.group].score == a.score for a in grades.answers if a.group >= 0)
    assert [g.score for g in grades.groups] == sorted(
        (g.score for g in grades.groups), reverse=True
    )
    assert question.group().labels == [answer.group for answer in grades.answers]
    assert len(question.group(count=7).groups) == 7
    assert [a.position is not None for a in grades.answers] == list(map(bool, TEXTS))
    places = np.array([a.position for a in grades.answers if a.position])
    assert ((places >= 0) & (places <= 1)).all()
    assert (np.ptp(places, axis=0) > 0.3).all()


@pytest.mark.parametrize("count", [3, 5, 9])
def test_links_survive_regrouping(marked, count):
    question = marked()
    question.keep_together(TILT, FAR)
    question.keep_apart(OVAL, FAR)
    for method in ("auto", "kmeans"):
        labels = question.group(method, count).labels
        assert labels[TILT] == labels[FAR] != labels[OVAL]
    grades = question.grade(group_count=count)
    assert (grades.answers[TILT].score, grades.answers[FAR].score) == (1, 0)
    assert grades.groups[grades.answers[FAR].group].score is None


def test_contradictory_links_are_an_error_that_can_be_undone(marked):
    question = marked()
    with pytest.raises(eshkol.InputError, match="itself"):
        question.keep_apart(FAR, FAR)
    question.keep_together(FAR, TILT)
    question.keep_together(TILT, OVAL)
    question.keep_apart(OVAL, FAR)
    with pytest.raises(eshkol.InputError, match="cannot be kept apart"):
        question.group()
    question.unlink(TILT, OVAL)
    assert question.group().labels[OVAL] != question.group().labels[FAR]


def test_a_class_past_one_message_and_the_pool_is_sent_in_parts(client, clusterer):
    vectors, kinds = blobs(2500, 3, 768)
    question = client.question(numbered(2500), scale=[0, 1, 2], vectors=vectors)
    calls = clusterer.metric("eshkol_calls_total", method="CallInParts")
    for index in [*question.suggest(12), *range(9)]:
        question.mark(index, kinds[index])
    grades = question.grade()
    assert [answer.score for answer in grades.answers] == kinds.tolist()
    assert "approximated" in [notice.kind for notice in grades.notices]
    assert clusterer.metric("eshkol_calls_total", method="CallInParts") == calls + 2
