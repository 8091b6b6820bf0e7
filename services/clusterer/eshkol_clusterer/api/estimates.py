"""The most bytes that each call's work takes, told from its request.

Each figure holds for the worst texts of that size, so the mathematics need not count anything.
benchmarks/memory.py holds them against a real server's peak.
"""

from typing import Any

from eshkol.v1 import clusterer_pb2
from eshkol_clusterer.api import plan_estimates
from eshkol_clusterer.api.shapes import Shape, Text
from eshkol_clusterer.clustering import density, density_trees, kmeans
from eshkol_clusterer.clustering.neighbours import MAX_PAIRS, QUERIES
from eshkol_clusterer.features.description import MAX_COMMON, PIECE_ANSWERS, PIECE_CHARACTERS
from eshkol_clusterer.features.hashing import MAX_VOCABULARY
from eshkol_clusterer.features.space import POOL_CHARACTERS, POOL_SIZE, kept_views
from eshkol_serving.ahead import THREADS
from eshkol_serving.memory import MIB

# Each answer's entry in a reply, before it is written.
RESULT = 700
_PAIR = 12  # a neighbour's index and cosine


def cohort(shape: Shape) -> float:
    """Any call's, for collapsing equal answers."""
    return shape.vectors + 500 * shape.answers + 4 * shape.characters


def grading(request: Any, shape: Shape) -> float:
    return fitting(shape) + plan_estimates.plan(request.plan, request.question, shape)


def profiling(_: Any, shape: Shape) -> float:
    return fitting(shape)


def fitting(shape: Shape) -> float:
    """The default grader's. It learns its terms from a pool, and then works with them."""
    pool, processes = min(shape.items, POOL_SIZE), shape.outputs * (3 if shape.opinions else 1)
    in_hand = (pool + shape.marks) / max(shape.items, 1)  # the share that is described at once
    learning, learned = describing(shape.texts.longest(pool, POOL_CHARACTERS), pool)
    kernels = 70 * pool**2 + 100 * shape.marks * (pool + shape.marks)
    fits = 24 * processes * shape.marks * (pool + shape.marks)
    described = 4 * in_hand * shape.vectors + 200 * shape.marked + _piece(shape)
    each = 1450 + 60 * shape.levels + 60 * processes
    steps = max(140 * pool**2, _beyond_the_pool(shape), wording(shape), _comparing(shape))
    working = learned + kernels + fits + described + each * shape.items + steps
    learning += (wording(shape) + each * shape.items) * (shape.items > pool)  # read meanwhile
    return 16 * MIB + max(learning + 3 * in_hand * shape.vectors, working)


def _comparing(shape: Shape) -> float:
    """Of several markers' marks."""
    return shape.compared * (60 * shape.compared + 40 * shape.levels + 50_000)


def describing(pool: Text, count: int) -> tuple[float, float]:
    """While terms are learned from `count` texts, and afterwards. Near copies share the most."""
    entries = 8 * pool.characters + 6 * pool.words
    known = min(entries / 2, 4 * MAX_VOCABULARY)
    common = 4 * count * min(known, 4 * MAX_COMMON)
    return 48 * entries + 150 * known + common, 8 * entries + 60 * known + common / 2


def wording(shape: Shape) -> float:
    """Reading negations, in every item and in the opinions' phrases; and the groups' phrases."""
    piece = shape.texts.longest(most=12 * PIECE_CHARACTERS)
    negations = 70 * shape.texts.longest().words + 60 * piece.characters + 40 * piece.words
    return max(negations, 100 * min(shape.phrases, 4_000_000), _phrases(shape))


def scoring(shape: Shape) -> float:
    """`shape` is of the new answers, with the fitted question's marks and scheme."""
    part = min(shape.items, POOL_SIZE)
    kernels = part * (POOL_SIZE + shape.marks) * (100 + 60 * shape.outputs)
    described = 4 * part / max(shape.items, 1) * shape.vectors + _piece(shape)
    described += _in_a_piece(shape)
    return kernels + described + 60 * part * shape.levels + RESULT * shape.items


def grouping(request: clusterer_pb2.GroupAnswersRequest, shape: Shape) -> float:
    method = request.WhichOneof("method")
    if method == "hdbscan":
        near = max([density_trees.NEIGHBOURS, *request.hdbscan.min_samples[:100]])
        smallest = max(min(request.hdbscan.min_cluster_sizes or density.MIN_CLUSTER_SIZES), 2)
        silhouette = 5 * (min(shape.items, 1000) + shape.dimension) * shape.items / smallest
        work = _density(shape, min(near, 100)) + silhouette
    elif method == "plan":
        work = plan_estimates.plan(request.plan, request.question, shape)
    elif method == "kmeans" or not request.question.marks:
        work = 16 * MIB + 16 * min(shape.items, kmeans.SAMPLE_SIZE) * shape.dimension
    else:
        return fitting(shape)
    return work + _phrases(shape) + 2 * shape.vectors + 300 * shape.items


def neighbours(request: clusterer_pb2.FindNeighboursRequest, shape: Shape) -> float:
    """The answers' vectors, and their index, whose lists grow by doubling."""
    size = shape.answers
    # FAISS holds what it finds three times over.
    searching = (
        3 * _PAIR * min(min(QUERIES, size) * size, MAX_PAIRS) * request.HasField("threshold")
    )
    return 16 * MIB + 14 * size * shape.dimension + 600 * size + searching


def found_neighbours(request: clusterer_pb2.FindNeighboursRequest) -> float:
    """These outlast the work, since the reply is written from them."""
    size = len(request.question.answers)
    if request.HasField("threshold"):
        return 1.2 * _PAIR * min(size**2, MAX_PAIRS + size)
    return _PAIR * (min(request.count or 5, MAX_PAIRS / max(size, 1), size) + 1) * (size + QUERIES)


def auditing(_: Any, shape: Shape) -> float:
    sample = min(shape.answers, density_trees.EXACT_SIZE)
    return 16 * MIB + 45 * sample**2 + 40 * sample * shape.dimension + 300 * shape.answers


def _density(shape: Shape, near: int) -> float:
    if shape.items <= density_trees.EXACT_SIZE:
        return 8 * MIB + 20 * shape.items**2 + 2 * shape.vectors
    return 100 * MIB + 130 * near * shape.items


def _piece(shape: Shape) -> float:
    """The n-grams and the checks of the answers that are read at one time."""
    read = shape.texts.longest().characters
    return 300 * min(read, PIECE_CHARACTERS) + 30 * min(read, 12 * PIECE_CHARACTERS)


def _in_a_piece(shape: Shape) -> float:
    """Describing one piece."""
    characters = shape.texts.longest(PIECE_ANSWERS, PIECE_CHARACTERS).characters
    return 550 * characters + 12 * min(shape.items, PIECE_ANSWERS) * shape.dimension


def _beyond_the_pool(shape: Shape) -> float:
    """A few pieces at a time; and all of them, where a cache has room."""
    read = shape.texts.longest().characters
    if shape.items <= POOL_SIZE and read <= POOL_CHARACTERS:
        return 0
    is_kept = 50 * read + shape.vectors < kept_views.capacity
    kept = min(100 * read + 4000 * shape.items + shape.vectors, kept_views.capacity)
    return (THREADS + 1) * _in_a_piece(shape) + kept * is_kept


def _phrases(shape: Shape) -> float:
    """Groups are described by the first 120 words, in 2,400 characters, of 3,000 items."""
    words, characters = shape.texts.words[:3000], shape.texts.characters[:3000]
    return float(450 * words.clip(max=120).sum() + 40 * characters.clip(max=2400).sum())
