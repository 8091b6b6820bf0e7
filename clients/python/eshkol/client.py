"""The clients: one that blocks, and one for asyncio."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, Self, TypeVar

from numpy.typing import ArrayLike

from eshkol import _auditing, _embedding, _replies
from eshkol._auditing import Labels
from eshkol._calls import Call, Operation, Server, awaitable, blocking
from eshkol._local import LocalServers
from eshkol._transport import Metadata, Transport
from eshkol.audits import Comparison
from eshkol.errors import InputError
from eshkol.options import Plan, Tls
from eshkol.question import CLUSTERER, AsyncQuestion, BaseQuestion, Question
from eshkol.results import Agreement, Embeddings
from eshkol.v1 import clusterer_pb2 as pb

Q = TypeVar("Q", bound=BaseQuestion)


class BaseClient(Generic[Q]):
    _question_type: type[Q]

    def __init__(
        self,
        embedder: str | None = None,
        clusterer: str | None = None,
        *,
        timeout: float | None = None,
        key: str | None = None,
        tls: Tls | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        """Use running servers, at any gRPC targets. Calls go round all of a target's addresses.

        Without an embedder, bare texts go to the clusterer, which must have one of its own.
        `timeout` is the seconds that any one method may take, retries included; without it, each
        call to a server has ten minutes. `metadata` gives further headers for each call.
        """
        if not embedder and not clusterer:
            raise InputError("give an embedder, a clusterer or both; or use Client.local()")
        targets: dict[Server, str | None] = {"embedder": embedder, "clusterer": clusterer}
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
    ) -> Self:
        """Start the servers as child processes, save any whose target is given.

        `model` is "alephbert", "multilingual", a hub name or a folder; or "auto", which chooses
        between the first two by the first texts. `cache` keeps vectors, never texts, on disk.
        """
        servers = LocalServers(str(model), precision, cache)
        given: dict[Server, str | None] = {"embedder": embedder, "clusterer": clusterer}
        servers.start([server for server, target in given.items() if not target])
        try:
            targets = [target or servers.target(server) for server, target in given.items()]
            client = cls(*targets, timeout=timeout, key=key, tls=tls)
        except InputError:
            servers.close()
            raise
        client._local = servers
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
    ) -> Q:
        """The answers to one question. They are embedded once, at the first call that needs it.

        Marks need a `scale` of allowed scores, or a `rubric`: item names, or names with points.
        `ids` default to the indexes. `prompt` is the question's wording. `vectors` are for callers
        that already have them.
        """
        embed = self._embed if "embedder" in self._transport.targets else None
        question = self._question_type(self._transport, embed, scale, rubric, prompt, plan, seed)
        question.add(texts, ids=ids, vectors=vectors)
        return question

    def _embed(
        self, texts: Iterable[str], *, progress: _embedding.Progress | None = None
    ) -> Operation[Embeddings]:
        """Unit vectors for `texts`. `progress` is told the distinct texts done, and their total."""
        listed = _embedding.checked(texts)
        if self._local:
            self._local.prepare_for(listed)
        return (yield from _embedding.embed(listed, progress))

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


class Client(BaseClient[Question]):
    """Threads may share a client, each with questions of its own."""

    _question_type = Question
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


class AsyncClient(BaseClient[AsyncQuestion]):
    """`Client` for one event loop. Starting local servers blocks; nothing else waits on I/O."""

    _question_type = AsyncQuestion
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
