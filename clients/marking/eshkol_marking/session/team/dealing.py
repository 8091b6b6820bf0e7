"""One queue for everyone: who gets which answer next."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from eshkol_marking.session import ahead, exam
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.queue import Task
from eshkol_marking.session.team import cards, pool, twice
from eshkol_marking.session.team.cards import LEASE_SECONDS, Card
from eshkol_marking.session.team.members import Team


def deal(team: Team, again: str = "", skipped: Collection[str] = ()) -> Card | None:
    """Her next card, leased to her; or None if there is nothing for her now.

    For a lead, `again` is a key that she wants back, and `skipped` has those that she does not.
    """
    if not team.is_lead:  # or a marker could ask for a friend's answer, or skip until it came
        again, skipped = "", ()
    for card in _offers(team, again, skipped):
        if card.key in skipped:
            continue
        if first := cards.start(team, card.question):  # everyone may have these open at once
            team.leases.release(team.me.id)
            return first
        if team.leases.take(card.key, team.me.id, LEASE_SECONDS):
            # Its last holder may have marked it, and let it go, since the record was read.
            team.session.record.refresh()
            if _is_open(team, card):
                return card
    team.leases.release(team.me.id)
    return None


def stay(team: Team, ticket: str) -> bool:
    """Renew her lease. False if the answer has gone to someone else while she was away."""
    key = cards.key_of(*cards.redeem(team, ticket))
    own = {held for held, holder in team.leases.held().items() if holder == team.me.id}
    # A tab that she has left behind must not take the lease from the one that she is using.
    is_hers = key in own if own else any(_on_key(team, key))
    return is_hers and team.leases.take(key, team.me.id, LEASE_SECONDS)


def prepare(team: Team) -> None:
    """Work out the coming cards while she reads this one."""
    if team.questions():
        pool.prepare(team, partial(_is_wanted, team, ()))


def lacking(team: Team) -> dict[str, int]:
    """By question, how many more marks the lead is to give for the markers to start on."""
    count, found = len(exam.to_mark(team.session)), {}
    for question in team.questions() if team.markers else ():
        work = question.work()
        if short := twice.first_count(question, count) - len(cards.first_few(team, question, work)):
            closed = {question.keys[i] for i in question.present([*work.marks, *work.held])}
            found[question.name] = min(short, len(set(question.keys) - closed - {""}))
    return {name: short for name, short in found.items() if short}


def _offers(team: Team, again: str, skipped: Collection[str]) -> Iterator[Card]:
    """The best first. Each step is taken only if the earlier ones gave her nothing."""
    held, questions = team.leases.held(), team.questions()
    if not questions:
        return
    others = {key for key, holder in held.items() if holder != team.me.id}
    yield from _on_key(team, again)
    if team.is_lead:
        yield from _for_lead(team, others)
    for key in held.keys() - others:  # as after a reload
        yield from _on_key(team, key)
    checks = [card for question in questions for card in cards.checks(team, question)]
    hers = [card for card in checks if not (team.is_lead and _has_checker(team, card))]
    yield from _ranked(team, hers, pool.known(team), others)
    for fill in (pool.newer, pool.fresh):  # only the present state can say that nothing is left
        tasks = fill(team, partial(_is_wanted, team, skipped))
        team.session.record.refresh()
        others = {key for key, holder in team.leases.held().items() if holder != team.me.id}
        yield from _ranked(team, [], tasks, others)
    checks = [card for question in questions for card in cards.checks(team, question)]
    yield from _ranked(team, checks, [], others)


def _for_lead(team: Team, others: Collection[str]) -> Iterator[Card]:
    """Others wait on these."""

    def firsts(tasks: Iterable[tuple[OpenQuestion, Task]], name: str) -> list[Card]:
        found = (cards.for_task(team, q, task) for q, task in tasks if q.name == name)
        return [card for card in found if card and card.kind == "first"]

    for name in lacking(team):
        yield from firsts(pool.known(team), name)
        passed = [question.name for question in team.session.questions if question.name != name]
        yield from firsts(
            ahead.ready(team.session, ahead.ROUND + len(others), (), passed).tasks, name
        )
    for question in team.questions():
        yield from cards.finals(question)


def _on_key(team: Team, key: str) -> Iterator[Card]:
    question, index = cards.find(team, key) or (None, 0)
    if not question or question not in team.questions():
        return
    work = question.work()
    waiting = [*(cards.finals(question) if team.is_lead else ()), *cards.checks(team, question)]
    yield from (card for card in waiting if card.key == key)
    plain = [i for i in question.equals(index) if not cards.needs_lead(question, work, i)]
    known = [t for q, t in pool.known(team) if q is question and t.index in question.equals(index)]
    for task in (*known, *(Task(i, "suggested") for i in plain[:1])):
        if card := cards.for_task(team, question, task):
            yield card


def _ranked(
    team: Team,
    checks: Iterable[Card],
    tasks: Iterable[tuple[OpenQuestion, Task]],
    others: Collection[str],
) -> list[Card]:
    """She stays with her question while it has work, and then goes where the fewest are.

    Marks on different questions cannot teach the same thing, and within one question the queue
    has already spread its tasks apart.
    """
    found = [*checks, *filter(None, (cards.for_task(team, q, task) for q, task in tasks))]
    crowds, last = Counter(map(cards.question_in, others)), _last_question(team)
    free = [(card, key) for card in found if (key := card.key) not in others]
    free.sort(key=lambda one: (one[0].question.name != last, crowds[cards.question_in(one[1])]))
    return [card for card, _ in free]


def _last_question(team: Team) -> str | None:
    own = (a for a in reversed(team.session.record.read().actions) if a.actor == team.me.id)
    return next((action.question for action in own if action.question), None)


def _has_checker(team: Team, card: Card) -> bool:
    """Whether some other marker may give this second mark."""
    first = cards.wording_of(card.question, card.question.work(), card.task.index).mark
    others = (person for person in team.markers if first and person.id != first.marker)
    return any(card.question in team.questions(person) for person in others)


def _is_open(team: Team, card: Card) -> bool:
    if card.kind == "check":
        return card in cards.checks(team, card.question)
    return card in (cards.for_task(team, card.question, card.task), *cards.finals(card.question))


def _is_wanted(team: Team, skipped: Collection[str], question: OpenQuestion, task: Task) -> bool:
    is_skipped = cards.key_of(question, task.index) in skipped
    return not is_skipped and cards.for_task(team, question, task) is not None
