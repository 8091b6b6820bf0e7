"""Fetches opinions from the reader, a few at a time, so that none that was paid for is lost."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from eshkol._answers import Answers, Index
from eshkol._calls import Call, Operation
from eshkol._embedding import check_text, checked
from eshkol._opinions import opinion_from
from eshkol.errors import NotReadyError
from eshkol.opinions import Guide, Opinion, Reader, Readings, RubricDraft, Usage
from eshkol.v1 import question_pb2
from eshkol.v1 import reader_pb2 as pb
from eshkol_common.quotes import as_written
from eshkol_common.text import duplicate_key

# Gets each few answers as they are read. Returning False stops the reading.
OnRead = Callable[[Readings], bool | None]

_METHODS = pb.DESCRIPTOR.services_by_name["ReaderService"].methods_by_name

# So many like failures in a row are no fault of the answers.
_LONGEST_RUN = 8
_CAUSES = {
    "too_long": "the guide and the answer do not fit the model's context. Give it a longer one "
    "(for Ollama, set OLLAMA_CONTEXT_LENGTH), or shorten the guide",
    "rejected": "it rejects them, as when the guide is too long for the model's context",
    "timeout": "it is too slow. Choose a smaller model, or raise ESHKOL_READER_TIMEOUT",
    "cut_off": "the replies are cut off. Raise ESHKOL_READER_MAX_TOKENS, or the context",
    "refused": "the model declines to mark them",
    "malformed": "its replies are not in the form asked for. Choose a stronger model",
    "off_scale": "its scores are off the scale. Choose a stronger model",
    "busy": "it is busy, or your limit is reached. Try again later",
    "unavailable": "it is failing. Try again later",
}


def get_reader() -> Operation[Reader]:
    [reply] = yield [Call("reader", _METHODS["GetReader"], pb.GetReaderRequest())]
    return _reader(reply.reader)


def distinct(texts: Mapping[int, str]) -> list[list[int]]:
    """The indexes of each answer that takes a call: equal ones share it, and blanks need none."""
    equal: dict[str, list[int]] = {}
    for index, text in texts.items():
        equal.setdefault(duplicate_key(text), []).append(index)
    return [indexes for key, indexes in equal.items() if key]


def read(
    guide: Guide, texts: Mapping[int, str], on_read: OnRead | None = None
) -> Operation[Readings]:
    """Read `texts`, given by index, in their order while that goes well."""
    answers = distinct(texts)
    if not answers:
        return Readings()
    message = guide_message(guide)
    reader = yield from get_reader()
    opinions: dict[int, Opinion] = {}
    failures: dict[int, str] = {}
    usage, done, at_once = Usage(), 0, reader.concurrency
    run: list[str] = []  # the latest failures, while they are alike
    first_run = 0  # those of them that came in one call, which are not enough
    # One call at a time, which the server reads side by side: were there several, the failure
    # of one would drop the replies to the others.
    while few := answers[done : done + at_once]:
        if len(run) >= max(_LONGEST_RUN, first_run + _LONGEST_RUN // 2):
            raise _failing(reader, run[0])
        request = pb.ReadAnswersRequest(guide=message, texts=[texts[same[0]] for same in few])
        [reply] = yield [Call("reader", _METHODS["ReadAnswers"], request)]
        if _reader(reply.reader).key(guide) != reader.key(guide):
            raise NotReadyError(
                "the reader's model or version changed while it read; read again", "reader_changed"
            )
        done, at_once = done + len(few), reply.reader.concurrency
        for one in reply.readings:
            run = [one.failure] * (run.count(one.failure) + 1) if one.failure else []
        if len(run) <= len(few):
            first_run = len(run)
        if len(run) > 1:  # or answers that always fail would keep the rest from ever being read
            answers[done:] = random.sample(answers[done:], len(answers) - done)
        found = [(i, one) for same, one in zip(few, reply.readings, strict=True) for i in same]
        new = Readings(
            {i: _quoting(texts[i], one.opinion) for i, one in found if not one.failure},
            {index: one.failure for index, one in found if one.failure},
            _usage(reply.usage),
            done,
            len(answers),
        )
        opinions.update(new.opinions)
        failures.update(new.failures)
        usage += new.usage
        if on_read and on_read(new) is False:
            break
    return Readings(opinions, failures, usage, done, len(answers))


def _failing(reader: Reader, failure: str) -> NotReadyError:
    message = f"the reader's endpoint, {reader.endpoint}, read none of the last answers"
    message += f": {_CAUSES.get(failure, failure)}"
    return NotReadyError(message, "reader_failing", endpoint=reader.endpoint, failure=failure)


def read_into(
    answers: Answers, guide: Guide, indexes: Iterable[Index] | None, on_read: OnRead | None
) -> Operation[Readings]:
    """Without `indexes`, those that have no opinion, and no equal answer's to take."""
    texts, opinions = answers.texts, answers.opinions
    if indexes is None:
        keys = list(map(duplicate_key, texts))
        known = {key: found for key, found in zip(keys, opinions, strict=True) if found}
        opinions[:] = [own or known.get(key) for key, own in zip(keys, opinions, strict=True)]
        indexes = [index for index, opinion in enumerate(opinions) if opinion is None]

    def keep(new: Readings) -> bool | None:
        for index, opinion in new.opinions.items():
            opinions[index] = opinion
        return on_read(new) if on_read else None

    return read(guide, {place: texts[place] for place in map(answers.place, indexes)}, keep)


def draft_rubric(guide: Guide) -> Operation[RubricDraft]:
    request = pb.DraftRubricRequest(guide=guide_message(guide))
    [reply] = yield [Call("reader", _METHODS["DraftRubric"], request)]
    return RubricDraft({item.name: item.points for item in reply.rubric}, _usage(reply.usage))


def _quoting(text: str, message: question_pb2.Opinion) -> Opinion:
    """The opinion for `text`, which may be spaced or pointed unlike the equal one that was read."""
    opinion = opinion_from(message)
    items = [replace(item, quotes=tuple(as_written(text, item.quotes))) for item in opinion.items]
    return replace(opinion, items=tuple(items), quotes=tuple(as_written(text, opinion.quotes)))


def guide_message(guide: Guide) -> pb.Guide:
    check_text(guide.prompt, "the prompt")
    check_text(guide.text, "the guide")
    return pb.Guide(
        prompt=guide.prompt,
        text=guide.text,
        scale=() if guide.rubric else guide.scale,
        rubric=[question_pb2.RubricItem(name=n, points=p) for n, p in guide.rubric.items()],
        model_answers=checked(guide.model_answers, "model answer"),
        marked_answers=[_marked_message(text, value) for text, value in guide.marked],
    )


def _marked_message(text: str, value: float | Collection[str]) -> pb.MarkedAnswer:
    if isinstance(value, Collection):
        return pb.MarkedAnswer(text=text, rubric=question_pb2.RubricMark(items=sorted(value)))
    return pb.MarkedAnswer(text=text, score=value)


def _reader(message: Any) -> Reader:
    return Reader(message.endpoint, message.model, message.prompt_version, message.concurrency)


def _usage(message: Any) -> Usage:
    return Usage(message.call_count, message.input_token_count, message.output_token_count)
