"""The page's calls about the reader: setting one up, and having it read."""

from urllib.parse import urlsplit

from eshkol import Client, NotReadyError
from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, reading, trial
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.own_reader import OwnReader, checked_url, explained
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Notice, Refusal
from eshkol_web.call import Call, Data, opaque


def last_choice(call: Call) -> Data:
    own = _own(call)
    tried, last = own.client and own.client.reader(), own.last()
    url, model = (tried.endpoint, tried.model) if tried else (last.url, last.model)
    return {"url": url, "model": model, "hasKey": own.has_key(url)}


def list_models(call: Call, url: str, key: str) -> Data:
    address = urlsplit(checked_url(url))
    is_here = address.hostname in ("localhost", "127.0.0.1", "::1")
    way = "here" if is_here else "away" if address.scheme == "https" else "unencrypted"
    where = Notice(f"endpoint_{way}", host=address.hostname)
    return {"models": _own(call).models(url, key), "where": call.word(where)}


def try_model(call: Call, url: str, key: str, model: str, keeps_key: bool) -> Data:
    own, url, earlier = _own(call), checked_url(url), call.classes.reading
    call.session.source.check_clear()
    if earlier and earlier.running and not earlier.is_stopped:
        raise Refusal("reader_in_use")
    with call.classes.starting:
        call.classes.consent = Consent()
    client = own.start(url, model, key)
    if earlier:
        earlier.wait()
        call.classes.reading = None
    try:
        tried = trial.try_reader(_questions(call), client)
    except NotReadyError as error:
        raise explained(error) from None
    kept = own.remember(url, model, keeps_key)
    return {
        "opinions": [
            {
                "answer": shown(question.rows[index].answer),
                "score": opinion.score,
                "top": question.scale(question.work())[-1],
                "reason": shown(opinion.reason),
            }
            for question, index, opinion in tried.opinions
        ],
        "notices": [call.word(notice) for notice in tried.notices],
        "key": kept and call.word(kept),
        "reader": _name(client),
    }


def plan(call: Call, again: bool) -> Data | None:
    own, questions = call.classes.own_client, call.scope or exam.to_mark(call.session)
    if not questions:
        return None
    if own:
        call.session.source.check_clear()
    run = reading.ReaderRun(questions, again, own)
    if not (found := run.plan) or (not run.total and call.classes.consent.covers(run)):
        return None
    return {"words": call.word(found), "reader": _name(own)}


def start(call: Call, again: bool, reader: str) -> None:
    """`reader` is the one that she agreed to, which another tab may have replaced."""
    classes = call.classes
    with classes.starting:
        if classes.reading and classes.reading.running:
            raise Refusal("reader_in_use")
        if reader != _name(classes.own_client):
            raise Refusal("reader_replaced")
        run = reading.ReaderRun(_questions(call), again, classes.own_client)
        classes.consent.give(run)
        classes.reading = run if run.total else None
        run.start()
        if not run.total:
            run.wait()


def follow(call: Call) -> bool:
    """Whether a second reading has begun. The page asks whenever the work has changed."""
    with call.classes.starting:
        if run := call.classes.consent.follow(exam.to_mark(call.session)):
            call.classes.reading = run
    return bool(run)


def stop(call: Call) -> None:
    """Once it has stopped, this puts its summary away."""
    if call.classes.reading and call.classes.reading.running:
        call.classes.reading.stop()
    else:
        call.classes.reading = None


def plan_draft(call: Call) -> object:
    return call.word(reading.draft_plan(call.question, call.classes.own_client))


def draft_rubric(call: Call) -> list[tuple[str, float]]:
    return reading.draft_rubric(call.question, call.classes.own_client)


def _questions(call: Call) -> list[OpenQuestion]:
    if not (questions := call.scope or exam.to_mark(call.session)):
        raise Refusal("bad_request")
    return questions


def _name(own: Client | None) -> str:
    reader = own and own.reader()
    return opaque(reader.endpoint, reader.model) if reader else ""


def _own(call: Call) -> OwnReader:
    if not (own := call.classes.opener.own_reader):
        raise Refusal("reader_is_set")
    return own
