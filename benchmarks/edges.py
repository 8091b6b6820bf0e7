"""Calls at the edge of each limit of docs/api.md, alone and combined, for memory.py."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eshkol.v1 import audit_pb2, clusterer_pb2, embedder_pb2, exam_pb2, question_pb2, reader_pb2

MOST = 200_000
ENGLISH, HEBREW = "abcdefghijklmnopqrstuvwxyz", "אבגדהוזחטיכלמנסעפצקרשת"
HAN = "".join(map(chr, range(0x4E00, 0x5000)))
ITEMS = [f"item {number}" for number in range(50)]


@dataclass(frozen=True)
class Edge:
    what: str
    make: object  # gives the request
    fits: bool = True  # in half of a 4 GiB pod
    server: str = "clusterer"
    at_once: int = 1


def texts(count, length, letters=ENGLISH, seed=0):
    """Different texts, whose words are as unevenly common as a language's."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list(letters), size)) for size in random.integers(2, 9, 20_000)]
    random, shares = np.random.default_rng(seed), 1 / np.arange(1, len(words) + 1)
    drawn = random.choice(len(words), (count, length // 5 + 1), p=shares / shares.sum())
    return [
        f"{row} {' '.join(map(words.__getitem__, picks.tolist()))}"[:length]
        for row, picks in enumerate(drawn)
    ]


def question(
    size, items=None, *, dimension=8, length=60, ids=0, marks=150, levels=3, rubric=0, **more
):
    """`size` answers, of which `items` differ. `feedback` goes on each mark, and `reach` to all."""
    items, feedback = min(items or size, size), more.pop("feedback", "")
    reach = more.pop("reach", "")
    written = texts(items, length, more.pop("letters", ENGLISH), more.get("seed", 0))
    vectors = np.random.default_rng(0).standard_normal((items, dimension), np.float32)
    message, met = question_pb2.Question(**more), np.random.default_rng(0)
    for row in range(size):
        vector = vectors[row % items].tobytes()
        message.answers.add(id=str(row).zfill(ids), text=written[row % items], vector=vector)
    message.scale.extend([] if rubric else range(levels))
    message.rubric.extend(question_pb2.RubricItem(name=name) for name in ITEMS[:rubric])
    for row in range(min(marks, size)):
        mark = message.marks.add(answer_id=str(row).zfill(ids), feedback=feedback, purpose=3)
        if rubric:
            mark.rubric.items.extend(name for name in ITEMS[:rubric] if met.random() < 0.5)
        else:
            mark.score = row % items % levels
    if reach:
        members = [{"answer_id": answer.id} for answer in message.answers]
        message.kept_groups.add(id="all", feedback=reach, members=members)
    return message


def grade(*sizes, change=None, asks=None, **shape):
    message = question(*sizes, **shape)
    if change:
        change(message)
    return clusterer_pb2.GradeAnswersRequest(question=message, **asks or {})


def group(*sizes, by, change=None, **shape):
    message = grade(*sizes, change=change, **shape).question
    return clusterer_pb2.GroupAnswersRequest(question=message, **by)


def neighbours(*sizes, reach, **shape):
    return clusterer_pb2.FindNeighboursRequest(question=question(*sizes, **shape), **reach)


def score(size, marked, change=None, **shape):
    new = question(size, **shape | {"seed": 1}).answers
    message = grade(marked, change=change, **shape).question
    return clusterer_pb2.ScoreAnswersRequest(question=message, answers=new)


def kept_groups(message, count=1000, members=1000, length=5000):
    for number in range(count):
        kept = message.kept_groups.add(id=str(number), feedback=str(number).zfill(length))
        for place in range(number * members, (number + 1) * members):
            kept.members.add(answer_id=message.answers[place % len(message.answers)].id, score=0)


def rubric_feedback(message, length=5000):
    for number, item in enumerate(message.rubric):
        item.feedback = str(number).zfill(length)
    for number in range(1000):
        missed = [message.rubric[number % len(message.rubric)].name]
        message.profile_feedback.add(missed_items=missed, feedback=f"p{number}".zfill(length))


def comments(message):
    kept_groups(message, 1, len(message.answers), 1000)
    for answer in message.answers:
        message.comments.add(answer_id=answer.id, text=f"😀 {answer.id}")


def opinions(message):
    for row, answer in enumerate(message.answers):
        answer.opinion.phrase = f"leaves out {row % 20}"
        if not message.rubric:
            answer.opinion.score = row % len(message.scale)
        for number, item in enumerate(message.rubric):
            answer.opinion.items.add(name=item.name, chance=(row + number) % 2)


def near_copies(message):
    """Each pair shares n-grams that no other answer has, which makes the largest vocabulary."""
    random, letters = np.random.default_rng(0), list(f"{ENGLISH}{HEBREW}  ")
    for first, second in zip(message.answers[::2], message.answers[1::2], strict=True):
        first.text = "".join(random.choice(letters, len(first.text)))
        second.text = f"{first.text} too"


def unique_words(message):
    for row, answer in enumerate(message.answers):
        answer.text = " ".join(str(20 * row + place) for place in range(20))


def links(message):
    for row in range(20_000):
        first, second = (message.answers[2 * row + end].id for end in (0, 1))
        message.links.add(first_id=first, second_id=second, kind=1 if row >= 2000 else 2)


def released():
    given = {"source": 3, "carried_feedback": "x" * 1000, "feedback": "x" * 1000}
    release = {"answers": [{"answer_id": str(row), **given} for row in range(MOST)]}
    return grade(MOST, 50, asks={"releases": [release], "include_release": True})


def exam(questions, students, scale):
    request = exam_pb2.TotalScoresRequest(boundaries=range(100))
    chances, names = [1 / len(scale)] * len(scale), list(map(str, range(students)))
    for _ in range(questions):
        grades = request.questions.add(student_ids=names).grades
        for value in scale:
            grades.levels.add(score=value)
        for name in names:
            grades.answers.add(id=name, score=scale[0], source=3, chances=chances)
    return request


def audit(size, profiles, **shape):
    names = [str(row % profiles) for row in range(size)]
    profiling = {"profiles": names, "ranks": {name: int(name) for name in names}}
    message = question(size, **shape)
    return audit_pb2.AuditAnswersRequest(question=message, profiling=profiling, include_map=True)


def compare_clusters():
    profiling = {"profiles": [str(row % 1000).zfill(200) for row in range(MOST)]}
    return audit_pb2.CompareClustersRequest(profiling=profiling, clusters=np.arange(MOST) % 250)


def compare_scores():
    scores, oracle = np.arange(MOST) % 1001, {"labels": range(MOST)}
    return clusterer_pb2.CompareScoresRequest(scale=range(1001), true_scores=scores, oracle=oracle)


def empty_answers(count):
    """Two bytes each on the wire."""
    message = question_pb2.Question.FromString(b"\x0a\x00" * count)
    return clusterer_pb2.GradeAnswersRequest(question=message)


def embed(count, length, whole=False):
    return embedder_pb2.EmbedTextsRequest(texts=texts(count, length), whole=whole)


def embed_copies():
    return embedder_pb2.EmbedTextsRequest(texts=texts(1, 100_000) * 600)


def read(count, length):
    guide = {"text": texts(1, 10_000)[0], "scale": [0, 1]}
    return reader_pb2.ReadAnswersRequest(guide=guide, texts=texts(count, length))


def plan(method, budget, **more):
    return {"plan": {"method": f"METHOD_{method}", "budget": budget, **more}}


P = partial
EVERYTHING = {"include_map": True, "include_chances": True, "include_release": True}
EDGES = {
    "class": Edge("Grade 1,000 answers", P(grade, 1000, dimension=768)),
    "year": Edge("Grade 10,000", P(grade, 10_000, dimension=768, length=250)),
    "nation": Edge("Grade 100,000, with 768 values", P(grade, 100_000, dimension=768, length=250)),
    "most": Edge("Grade 200,000", P(grade, MOST)),
    "most-768": Edge("200,000 with 768 values", P(grade, MOST, dimension=768), False),
    "wide": Edge("8,192 values, on 5,000", P(grade, 5000, dimension=8192)),
    "long": Edge("600 texts of 100,000 characters", P(grade, 600, length=100_000)),
    "essays": Edge("3,000 of 4,000, in Hebrew", P(grade, 3000, length=4000, letters=HEBREW)),
    "copies": Edge("100 essays in pairs", P(grade, 100, length=8000, change=near_copies)),
    "copies-most": Edge("400 of them", P(grade, 400, length=8000, change=near_copies)),
    "chinese": Edge(
        "1,000 of 1,000 characters, each a word", P(grade, 1000, length=1000, letters=HAN)
    ),
    "unique": Edge("100,000 with no word in common", P(grade, 100_000, change=unique_words)),
    "ids": Edge("200,000 ids of 500", P(grade, MOST, 500, ids=500, asks=EVERYTHING)),
    "levels": Edge(
        "1,001 scores on 24,000, with chances", P(grade, 24_000, levels=1001, asks=EVERYTHING)
    ),
    "marks": Edge(
        "30,000 marks, each with feedback", P(grade, 60_000, marks=30_000, feedback="x" * 100)
    ),
    "rubric": Edge("50 items on 3,000", P(grade, 3000, rubric=50)),
    "opinions": Edge("50 items and opinions on 3,000", P(grade, 3000, rubric=50, change=opinions)),
    "rubric-marks": Edge("5 items, 1,500 marks", P(grade, 3000, rubric=5, marks=1500)),
    "all-marks": Edge(
        "50 items, opinions and 1,500 marks",
        P(grade, 3000, rubric=50, marks=1500, change=opinions),
        False,
    ),
    "reach": Edge(
        "5,000 characters of feedback reach 200,000", P(grade, MOST, 3, reach="x" * 5000), False
    ),
    "reach-half": Edge("They reach 100,000", P(grade, 100_000, 3, reach="x" * 5000)),
    "escapes": Edge("2,000 that JSON escapes, 50,000", P(grade, 50_000, 3, reach="\1" * 2000)),
    "kept": Edge(
        "1,000 kept groups, a million members", P(grade, MOST, 50, change=kept_groups), False
    ),
    "kept-short": Edge(
        "The same, with short feedback", P(grade, MOST, 50, change=P(kept_groups, length=100))
    ),
    "comments": Edge("A comment each, and a kept group", P(grade, MOST, 50, change=comments)),
    "profiles": Edge(
        "Feedback on items and 1,000 profiles",
        P(grade, MOST, 50, rubric=5, change=rubric_feedback),
        False,
    ),
    "releases": Edge("200,000 released with feedback", released),
    "links": Edge("20,000 links", P(group, 40_000, by={"kmeans": {}}, change=links, dimension=64)),
    "groups": Edge("1,000 groups of 200,000", P(group, MOST, by={"kmeans": {"group_count": 1000}})),
    "kmeans": Edge(
        "k-means on 100,000 of 768", P(group, 100_000, by={"kmeans": {}}, dimension=768)
    ),
    "hdbscan": Edge("HDBSCAN on 3,000", P(group, 3000, by={"hdbscan": {}}, dimension=768)),
    "hdbscan-grid": Edge(
        "HDBSCAN on 50,000, at the grid's ends",
        P(group, 50_000, by={"hdbscan": {"min_cluster_sizes": [2], "min_samples": [1, 100]}}),
    ),
    "threshold": Edge(
        "Neighbours at -1, on 2,200 with ids of 500",
        P(neighbours, 2200, ids=500, reach={"threshold": -1}),
        False,
    ),
    "threshold-short": Edge("With short ids", P(neighbours, 2200, reach={"threshold": -1})),
    "nearest": Edge("25 neighbours of 200,000", P(neighbours, MOST, reach={"count": 25}, ids=50)),
    "nearest-768": Edge(
        "5 of 50,000, with 768 values", P(neighbours, 50_000, reach={"count": 5}, dimension=768)
    ),
    "suggest": Edge(
        "Suggest 100 of 30,000",
        lambda: clusterer_pb2.SuggestAnswersRequest(question=question(30_000), count=100),
    ),
    "find-profiles": Edge(
        "1,000 profiles of 200,000",
        lambda: clusterer_pb2.FindProfilesRequest(
            question=question(MOST, 2000, rubric=20, marks=40), profile_count=1000
        ),
    ),
    "score": Edge("Score 10,000 by a class of 1,000", P(score, 10_000, 1000, dimension=768)),
    "score-feedback": Edge(
        "Score 10,000, with feedback on profiles",
        P(score, 10_000, 200, P(rubric_feedback, length=100), rubric=5),
    ),
    "mpckm": Edge("MPCKM on 20,000", P(group, 20_000, by=plan("MPCKM", 200), length=250)),
    "budget": Edge("A budget of 5,000", P(group, 6000, by=plan("KM_ALL", 5000)), False),
    "budget-1000": Edge("A budget of 1,000", P(group, 2000, by=plan("KM_ALL", 1000))),
    "ngrams": Edge(
        "N-grams of 100 texts of 100,000", P(group, 100, by=plan("KM_ALL", 10), length=100_000)
    ),
    "pca": Edge(
        "PCA on 10,000", P(group, 10_000, by=plan("KM_ALL", 50, reduction="REDUCTION_PCA"))
    ),
    "svm": Edge(
        "The SVM, with 1,000 marks", P(grade, 5000, marks=1000, asks=plan("SVM_ALL", 1000))
    ),
    "audit": Edge("Audit 200,000 in one profile", P(audit, MOST, 1)),
    "audit-wide": Edge("Audit 50 profiles, with 8,192 values", P(audit, 3000, 50, dimension=8192)),
    "clusters": Edge("Compare 1,000 profiles with 250 clusters", compare_clusters),
    "scores": Edge("Compare 200,000 scores of 1,001", compare_scores),
    "exam": Edge("An exam of 200 questions by 1,000", P(exam, 200, 1000, [0, 1, 2, 3])),
    "exam-fine": Edge("200,000 students, on a fine scale", P(exam, 1, MOST, [0, 0.01, 100]), False),
    "empty": Edge("30 million empty answers", P(empty_answers, 30_000_000), False),
    "crowd": Edge("16 at once: 20,000 with 768", P(grade, 20_000, dimension=768), at_once=16),
    "crowd-replies": Edge(
        "16 at once: replies of 250 MB", P(grade, 50_000, 3, reach="x" * 5000), at_once=16
    ),
    "embed": Edge("Embed 10,000 texts", P(embed, 10_000, 20), server="embedder"),
    "embed-long": Edge("600 of 100,000 characters", P(embed, 600, 100_000), server="embedder"),
    "embed-whole": Edge("10 of them, whole", P(embed, 10, 100_000, True), server="embedder"),
    "embed-crowd": Edge("100 at once: 60 MB each", embed_copies, server="embedder", at_once=100),
    "read": Edge("Read 1,000 answers", P(read, 1000, 250), server="reader"),
    "read-long": Edge("600 of 100,000 characters", P(read, 600, 100_000), server="reader"),
    "read-crowd": Edge("32 at once: 20 MB each", P(read, 200, 100_000), True, "reader", 32),
}
