"""The most bytes that one of the second paper's methods takes, told from the request."""

from eshkol.v1 import question_pb2 as pb
from eshkol_clusterer.api.plans import MAX_BUDGET
from eshkol_clusterer.api.shapes import Shape, letters
from eshkol_clusterer.clustering.mpck_steps import BLOCK_CELLS
from eshkol_clusterer.features import ngrams, selection
from eshkol_clusterer.semi_supervised import partition, svm
from eshkol_clusterer.semi_supervised.plan import FEATURE_COUNT
from eshkol_clusterer.semi_supervised.space import COMPONENT_COUNT
from eshkol_common.text import duplicate_key
from eshkol_serving.memory import MIB

_DICTIONARY = 64 * MIB
_SELECTING = (pb.METHOD_KM_SEL, pb.METHOD_KMCL, pb.METHOD_MPCKM, pb.METHOD_SVM_SEL)


def plan(message: pb.Plan, question: pb.Question, shape: Shape) -> float:
    """The features are made, reduced, selected and used, one step after another."""
    if message.method in (pb.METHOD_UNSPECIFIED, pb.METHOD_GAUSSIAN_PROCESS) or not shape.items:
        return 0
    height, steps, held = shape.items, [0.0], 0.0
    width, matrix = float(shape.dimension), float(shape.vectors)
    if message.features != pb.FEATURES_EMBEDDINGS:
        width, matrix, reading = _ngrams(message, question, shape)
        steps.append(reading - matrix)
        held = matrix
    if message.reduction == pb.REDUCTION_PCA:
        fitted = min(height, selection.PCA_SAMPLE)
        steps.append(fitted * (8 * width + 50 * fitted) + 24 * height * COMPONENT_COUNT)
        width, matrix = COMPONENT_COUNT, 4 * height * COMPONENT_COUNT
    held += matrix if message.reduction in (pb.REDUCTION_PCA, pb.REDUCTION_FREQUENCY) else 0
    seeds = sum(mark.purpose == pb.MARK_PURPOSE_SEED and not mark.alone for mark in question.marks)
    linked = min(seeds, partition.MOST_LINKED_SEEDS)
    if seeds and message.method in _SELECTING:
        steps.append(48 * shape.levels * (width + seeds) + 5 * matrix * min(seeds / height, 1))
        steps.append(linked * (12 * width + 50 * linked))  # the score axis
        if _has_seed(question):
            width = min(width, message.feature_count or FEATURE_COUNT)
            matrix = min(max(matrix, 4 * height * width), 8 * height * width)
        held += 3 * matrix
    marks = min(len(question.marks), height)
    if message.method in (pb.METHOD_SVM_ALL, pb.METHOD_SVM_SEL):
        copies = matrix * (2 + 6 * min((marks + svm.BLOCK) / height, 1))
        gram = 8 * min(marks, svm.MOST_FOR_GRAM) * (width + 2 * svm.BLOCK)
        machine = min(4 * marks**2, 200 * MIB) + 40 * shape.levels * (marks + shape.levels)
        return held + max(*steps, copies + gram + machine)
    # The nearest marked answer, for a cluster that has none.
    steps.append(matrix * (1 + 5 * marks / height) + 24 * partition.BLOCK * (width + marks))
    count, given = min(message.budget, MAX_BUDGET, height), len(question.links)
    links, ends = given + linked**2 / 2, min(2 * given + linked, height)
    # The mean of each set of must-linked points is a candidate for the start.
    means = 8 * width * max(4.5 * count, 3 * min(4 * count, given) + count)
    blocks = 24 * min(BLOCK_CELLS, height * max(count, width))
    turns = 20 * ends * count + 150 * links + 5 * matrix * ends / height
    copies = matrix * (2 if links else 1)
    return held + max(*steps, copies + means + blocks + turns + 200 * height)


def _has_seed(question: pb.Question) -> bool:
    """Whether any seed is sure to count. Of equal answers, the first mark gives the purpose."""
    first = min(question.marks, key=lambda mark: mark.order)
    return (
        not first.alone
        and first.purpose == pb.MARK_PURPOSE_SEED
        and any(
            a.id == first.answer_id and duplicate_key(a.text) and not (a.html or a.attachment)
            for a in question.answers
        )
    )


def _ngrams(message: pb.Plan, question: pb.Question, shape: Shape) -> tuple[float, float, float]:
    """The matrix's width and bytes, and the most that making it takes."""
    each = {pb.FEATURES_SURFACE_NGRAMS: 3, pb.FEATURES_NGRAMS_AND_DEPENDENCIES: 9}
    to_a_word = each.get(message.features, 6)
    sample, every = shape.texts.longest(ngrams.VOCABULARY_SAMPLE), shape.texts.longest()
    alphabet = letters(question) + 1
    different = to_a_word * sample.words + sum(
        min(sample.characters, alphabet**size) for size in ngrams.CHARACTER_SIZES
    )
    sampled, entries = (3 * text.characters + to_a_word * text.words for text in (sample, every))
    reading = _DICTIONARY + 280 * different + 23 * sampled + 17 * entries
    return min(different, ngrams.MOST_FEATURES), 8 * entries, reading
