"""The clients: one that blocks, and one for asyncio."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, Self, TypeVar

from numpy.typing import ArrayLike

from eshkol import _auditing, _embedding, _reading, _replies, _saving
from eshkol._auditing import Labels
from eshkol._calls import Call, Operation, Server, awaitable, blocking
from eshkol._local import LocalServers
from eshkol._opinions import Given
from eshkol._scheme import Scheme
from eshkol._sending import CLUSTERER
from eshkol._transport import Metadata, Transport
from eshkol._work import Work
from eshkol.audits import Comparison
from eshkol.cache import cache_file
from eshkol.errors import InputError
from eshkol.exam import AsyncExam, BaseExam, Exam
from eshkol.opinions import Reader
from eshkol.options import Plan, Tls, number, plan_message
from eshkol.question import AsyncQuestion, BaseQuestion, Question
from eshkol.results import Agreement, Embeddings
from eshkol.v1 import clusterer_pb2 as pb
from eshkol.v1 import exam_pb2

Q = TypeVar("Q", bound=BaseQuestion)
E = TypeVar("E", bound=BaseExam)


class BaseClient(Generic[Q, E]):
    _question_type: type[Q]
    _exam_type: type[E]

    def __init__(
        self,
        embedder: str | None = None,
        clusterer: str | None = None,
        *,
        timeout: float | None = None,
        key: str | None = None,
        tls: Tls | None = None,
        metadata: Metadata | None = None,
        reader: str | None = None,
    ) -> None:
        """Use running servers, at any gRPC targets. Calls go round all of a target's addresses.

        Without an embedder, bare texts go to the clusterer, which must have one of its own.
        `timeout` is the seconds that any one method may take, retries included; without it, each
        call to a server has ten minutes. `metadata` gives further headers for each call.
        """
        if not (embedder or clusterer or reader):
            raise InputError("give an embedder, a clusterer or both; or use Client.local()")
        targets: dict[Server, str | None] = {
            "embedder": embedder,
            "clusterer": clusterer,
            "reader": reader,
        }
        self._transport = Transport(targets, timeout, key, tls, metadata)
        self._local: LocalServers | None = None

    @classmethod
    def local(
        cls,
        model: str = "auto",
        *,
        precision: str | None = None,
        cache: bool = True,
        embedder: str | None = None,
        clusterer: str | None = None,
        timeout: float | None = None,
        key: str | None = None,
        tls: Tls | None = None,
        reader: str | None = None,
        reader_url: str | None = None,
        reader_model: str | None = None,
        on_download: _embedding.Progress | None = None,
    ) -> Self:
        """Start the servers as child processes, save any whose target is given.

        `model` is "alephbert", "multilingual", a hub name or a folder; or "auto", which chooses
        between the first two by the first texts. `cache` keeps vectors, never texts, on disk.
        A reader starts only if it is given `reader_url`, an OpenAI-compatible endpoint to which
        `read` will send answers, and `reader_model`. Its key is ESHKOL_READER_KEY.
        `on_download` is told the bytes of a model that have arrived, and their total.
        """
        if reader and (reader_url or reader_model):
            message = "a running reader has its own endpoint: give reader, or reader_url"
            raise InputError(message, "two_readers")
        kept = cache_file() if cache else None
        servers = LocalServers(str(model), precision, kept, reader_url, reader_model, on_download)
        given: dict[Server, str | None] = {"embedder": embedder, "clusterer": clusterer}
        given |= {"reader": None} if reader_url else {}
        servers.start([server for server, target in given.items() if not target])
        try:
            targets = {server: target or servers.target(server) for server, target in given.items()}
            reader = targets.pop("reader", reader)
            client = cls(*targets.values(), timeout=timeout, key=key, tls=tls, reader=reader)
        except InputError:
            servers.close()
            raise
        client._local = client._transport.local = servers
        return client

    @classmethod
    def local_reader(cls, url: str, model: str, key: str = "") -> Self:
        """Start a reader alone, for an endpoint and its key. Such a client can only read."""
        servers = LocalServers("auto", None, None, url, model, reader_key=key)
        servers.start(["reader"])
        client = cls(reader=servers.target("reader"))
        client._local = client._transport.local = servers
        return client

    def question(
        self,
        texts: Iterable[str],
        *,
        scale: Iterable[float] | None = None,
        rubric: Sequence[str] | Mapping[str, float] | None = None,
        ids: Iterable[str] | None = None,
        prompt: str = "",
        plan: Plan | None = None,
        seed: int = 0,
        vectors: Embeddings | ArrayLike | None = None,
        guide: str = "",
        opinions: Iterable[Given] | None = None,
        attachments: Iterable[int] = (),
        html: bool = False,
        lead: str = "",
    ) -> Q:
        """The answers to one question. They are embedded once, at the first call that needs it.

        Marks need a `scale` of allowed scores, or a `rubric`: item names, or names with points.
        `ids` default to the indexes. `prompt` is the question's wording. `vectors` are for callers
        that already have them. `guide` tells the reader how to mark. `opinions` are a model's, one
        per answer: a score, the chance of each rubric item, an `Opinion`, or None. `attachments`
        are the positions of the answers that came with a file or a picture. With `html`, the
        texts are an editor's HTML. Among several markers, predictions follow the `lead`.
        """
        work = Work(Scheme(scale, rubric), prompt, guide, plan_message(plan or Plan()), seed)
        question = self._question_of(work)
        question.lead = lead
        question.add(
            texts, ids=ids, vectors=vectors, opinions=opinions, attachments=attachments, html=html
        )
        return question

    def choose_model(self, texts: Iterable[str]) -> None:
        """With the local model "auto", choose it by these texts, and not by the first embedded."""
        if self._local:
            self._local.prepare_for(_embedding.checked(texts))

    def _loads(self, data: bytes) -> Operation[Q]:
        """The question that `Question.dumps` saved. This client's model must be the same."""
        work = Work.from_saved(_saving.unpack(data))
        if "embedder" in self._transport.targets and (model := work.answers.model):
            if self._local:
                self._local.prepare_for(work.answers.texts)
            _embedding.check_same_model(model, (yield from self._embed([])).model)
        return self._question_of(work)

    def _question_of(self, work: Work) -> Q:
        embed = partial(self._embed, whole=True) if "embedder" in self._transport.targets else None
        return self._question_type(self._transport, work, embed)

    def exam(
        self,
        questions: Iterable[Q],
        students: Iterable[Iterable[Hashable]],
        *,
        boundaries: Iterable[float] = (),
        within: float | None = None,
        read_failures: bool = False,
        weights: Iterable[float] | None = None,
        points: Mapping[Any, float] | None = None,
        sides_only: bool = False,
        points_out_of: Mapping[Any, float] | None = None,
    ) -> E:
        """Questions that add up. `students` has, for each question, an id for each answer.

        A student is settled when no answer of theirs needs review, and the total is unlikely to be
        across a boundary, or off by more than `within` points. With `read_failures`, nobody is
        below the lowest boundary on an answer that no person has read. `points` are certain, such
        as those that the LMS gave, and `points_out_of` has the most that each student could have
        had of them. With `sides_only`, only each total's `band` is settled.
        """
        settings = exam_pb2.TotalScoresRequest(
            boundaries=[number(boundary, "a boundary") for boundary in boundaries],
            within=None if within is None else number(within, "within"),
            read_failures=read_failures,
            sides_only=sides_only,
            omit_parts=True,
        )
        return self._exam_type(
            self._transport,
            questions,
            students,
            settings,
            weights,
            points or {},
            points_out_of or {},
        )

    def _reader(self) -> Operation[Reader]:
        """Where `read` would send the answers, and to which model. It sends nothing there."""
        return _reading.get_reader()

    def _embed(
        self,
        texts: Iterable[str],
        *,
        progress: _embedding.Progress | None = None,
        whole: bool = False,
    ) -> Operation[Embeddings]:
        """Unit vectors for `texts`. `progress` is told the distinct texts done, and their total.

        With `whole`, a long text is read to its end, in windows, as a question's answers are.
        """
        embed = self._local.embed if self._local else _embedding.embed
        return (yield from embed(_embedding.checked(texts), progress, whole))

    def _agreement(
        self,
        truth: Sequence[float],
        scores: Sequence[float] | None = None,
        *,
        scale: Iterable[float],
        oracle: Sequence[int] | None = None,
    ) -> Operation[Agreement]:
        """Compare true scores with `scores`; or, as an upper bound, with the clusters of `oracle`,
        each of which takes its commonest true score."""
        if (scores is None) == (oracle is None):
            raise InputError("give either scores or oracle")
        request = pb.CompareScoresRequest(scale=scale, true_scores=truth)
        if oracle is None:
            request.given.CopyFrom(pb.Scores(scores=scores))
        else:
            request.oracle.CopyFrom(pb.Clusters(labels=oracle))
        [reply] = yield [Call("clusterer", CLUSTERER.methods_by_name["CompareScores"], request)]
        return _replies.agreement(reply.agreement)

    def _compare(
        self, profiles: Labels, clusters: Labels, *, order: Labels | None = None
    ) -> Operation[Comparison]:
        """How well `clusters` recover `profiles`: two lists with a label per answer.

        A profile of None is left out, and a cluster of -1 is noise. Profiles are merged along
        `order`, or along their own if they are numbers; names with no order are not merged.
        """
        return _auditing.compare(profiles, clusters, order)


class Client(BaseClient[Question, Exam]):
    """Threads may share a client, each with questions of its own."""

    _question_type = Question
    _exam_type = Exam
    loads = blocking(BaseClient._loads)
    reader = blocking(BaseClient._reader)
    embed = blocking(BaseClient._embed)
    agreement = blocking(BaseClient._agreement)
    compare = blocking(BaseClient._compare)

    def close(self) -> None:
        for channel in self._transport.close():
            channel.close()
        if self._local:
            self._local.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient[AsyncQuestion, AsyncExam]):
    """`Client` for one event loop. Starting local servers blocks; nothing else waits on I/O."""

    _question_type = AsyncQuestion
    _exam_type = AsyncExam
    loads = awaitable(BaseClient._loads)
    reader = awaitable(BaseClient._reader)
    embed = awaitable(BaseClient._embed)
    agreement = awaitable(BaseClient._agreement)
    compare = awaitable(BaseClient._compare)

    async def close(self) -> None:
        for channel in self._transport.close():
            await channel.close()
        if self._local:
            self._local.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
