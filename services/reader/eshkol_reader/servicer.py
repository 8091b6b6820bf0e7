"""The reader's RPCs."""

import asyncio
import os
from collections.abc import Callable, Collection
from functools import partial

from eshkol.v1 import reader_pb2 as pb
from eshkol_common.endpoint import KEY_VARIABLE
from eshkol_common.errors import InputError, NotReadyError, check_limit
from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_common.quotes import as_written
from eshkol_common.text import duplicate_key
from eshkol_reader import prompts, replies
from eshkol_reader.asking import Asker, Outcome
from eshkol_reader.endpoint import Endpoint
from eshkol_reader.guide import Guide, decode
from eshkol_reader.pace import Pace
from eshkol_reader.settings import ReaderSettings
from eshkol_serving.auth import Keys
from eshkol_serving.gate import Handler
from eshkol_serving.server import Application

MAX_TEXTS_PER_CALL = 1000


class Reader:
    def __init__(self, settings: ReaderSettings) -> None:
        endpoint = Endpoint(settings, _key(settings))
        self._settings = settings
        self._pace = Pace(settings.reader_concurrency, settings.reader_timeout)
        self._asker = Asker(endpoint, self._pace, settings.cache_mb << 20)

    @property
    def _identity(self) -> pb.Reader:
        return pb.Reader(
            endpoint=self._settings.reader_url,
            model=self._settings.reader_model,
            prompt_version=prompts.VERSION,
            concurrency=self._pace.at_once,
        )

    async def get_reader(self, request: pb.GetReaderRequest) -> pb.GetReaderResponse:
        return pb.GetReaderResponse(reader=self._identity)

    async def read_answers(self, request: pb.ReadAnswersRequest) -> pb.ReadAnswersResponse:
        guide, keys = await asyncio.to_thread(_checked, request)
        distinct: dict[str, str] = {}
        for key, text in zip(keys, request.texts, strict=True):
            distinct.setdefault(key, text)
        distinct.pop("", None)
        outcomes = await self._read(guide, distinct)
        errors = [outcome.error for outcome in outcomes.values() if outcome.error]
        # Opinions that were just paid for go back first. The next call meets the error.
        if errors and all(o.failure or not o.unreported.call_count for o in outcomes.values()):
            raise errors[0]
        reply = pb.ReadAnswersResponse(reader=self._identity, usage=_usage(outcomes.values()))
        for key, text in zip(keys, request.texts, strict=True):
            outcome = outcomes.get(key) or Outcome(failure="unavailable" if key else "blank")
            reply.readings.append(_reading(outcome, text))
        return reply

    async def _read(self, guide: Guide, answers: dict[str, str]) -> dict[str, Outcome]:
        """A few at a time, so that a large call takes turns with others, and an error ends it."""
        waiting = list(reversed(answers.items()))
        outcomes: dict[str, Outcome] = {}

        async def work() -> None:
            while waiting:
                key, text = waiting.pop()
                parse = partial(replies.opinion, guide=guide, answer=text)
                outcomes[key] = await self._asker.ask(prompts.reading(guide, text), parse)
                if outcomes[key].error:
                    waiting.clear()

        async with asyncio.TaskGroup() as workers:
            for _ in range(self._settings.reader_concurrency):
                workers.create_task(work())
        return outcomes

    async def draft_rubric(self, request: pb.DraftRubricRequest) -> pb.DraftRubricResponse:
        guide = decode(request.guide)
        if not (guide.prompt or guide.text or guide.model_answers):
            raise InputError("a rubric is drafted from a guide, and there is none", "no_guide")
        outcome = await self._asker.ask(prompts.drafting(guide), replies.rubric)
        if failure := outcome.failure:
            message = f"the model gave no rubric ({failure.replace('_', ' ')})"
            raise outcome.error or NotReadyError(message, "no_draft", failure=failure)
        reply = pb.DraftRubricResponse.FromString(outcome.reply)
        reply.usage.CopyFrom(outcome.take_usage())
        return reply


def _checked(request: pb.ReadAnswersRequest) -> tuple[Guide, list[str]]:
    """The guide, and each text's duplicate key."""
    check_limit("texts", len(request.texts), MAX_TEXTS_PER_CALL)
    for index, text in enumerate(request.texts):
        check_limit(f"characters in text {index}", len(text), MAX_TEXT_CHARACTERS)
    guide = decode(request.guide)
    if not (guide.scale or guide.rubric):
        raise InputError("reading needs a scale or a rubric", "no_scale")
    return guide, list(map(duplicate_key, request.texts))


def _reading(outcome: Outcome, text: str) -> pb.Reading:
    if outcome.failure:
        return pb.Reading(failure=outcome.failure)
    reading = pb.Reading()
    reading.opinion.MergeFromString(outcome.reply)
    # The model may have read an equal answer, which is spaced or pointed differently.
    for quotes in (reading.opinion.quotes, *(item.quotes for item in reading.opinion.items)):
        quotes[:] = as_written(text, quotes)
    return reading


def _usage(outcomes: Collection[Outcome]) -> pb.Usage:
    parts = [outcome.take_usage() for outcome in outcomes]
    return pb.Usage(
        call_count=sum(part.call_count for part in parts),
        input_token_count=sum(part.input_token_count for part in parts),
        output_token_count=sum(part.output_token_count for part in parts),
    )


def _key(settings: ReaderSettings) -> Callable[[], str]:
    if settings.reader_key_file:
        keys = Keys(settings.reader_key_file)
        return lambda: keys.current()[0]
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} must be printable ASCII, on one line", "bad_key")
    return lambda: key


def build(settings: ReaderSettings) -> Application:
    reader = Reader(settings)
    handlers: dict[str, Handler] = {
        "ReadAnswers": reader.read_answers,
        "DraftRubric": reader.draft_rubric,
        "GetReader": reader.get_reader,
    }
    return Application(
        {pb.DESCRIPTOR.services_by_name["ReaderService"]: handlers},
        facts={"endpoint": settings.reader_url, "model": settings.reader_model},
    )
