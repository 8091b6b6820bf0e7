"""A team marks one exam over HTTP, on PostgreSQL with two replicas, beside one marker alone.

The lead gives the data's own scores. Everyone else slips by a level now and then, and one marker
is also a level too harsh. On the way a marker walks off, a replica is killed, and the database
crashes. The markers read far faster than people do, and leave the server no time to work out their
next cards, so those are as stale as it allows.
"""

import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

import httpx2
import numpy as np

import corpora
from eshkol import Client
from eshkol.simulation import ROUND_SIZE
from eshkol_courses import store
from eshkol_courses.database import Database
from eshkol_marking.record.scopes import key_in, text_key
from eshkol_marking.record.work import Work, fold
from eshkol_marking.session.team.cards import LEASE_SECONDS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import servers
from courses import serving
from samples import write_csv

LEAD, HARSH, WALKER = "Lead", "M1", "M2"
READING_SECONDS = 0.05, 0.25
ASKS_LEAD = 0.01
VISITS = 12  # about how often the lead looks in


@dataclass(frozen=True)
class Part:
    """One question, in the order of the students."""

    name: str
    texts: list[str]
    truth: dict[str, float]  # by `text_key`
    scale: list[float]

    def mark(self, who: str, text: str, slips: float, is_harsh: bool = False) -> float:
        draw, level = random.Random(who + text), self.scale.index(self.truth[text_key(text)])
        level += draw.choice((-1, 1)) * (draw.random() < slips) - is_harsh
        return self.scale[min(max(level, 0), len(self.scale) - 1)]


def make_exam(questions: list[corpora.Scored], students: int, seed: int) -> list[Part]:
    """As in exams.py, better answers go to abler students, with noise of equal size."""
    draw, parts = np.random.default_rng(seed), []
    ability = draw.normal(size=students)
    for number, scored in enumerate(questions, 1):
        texts, scores = scored.texts, scored.scores
        ranked = sorted(draw.permutation(len(texts))[:students], key=scores.__getitem__)
        own = [ranked[rank] for rank in (ability + draw.normal(size=students)).argsort().argsort()]
        truth = {text_key(texts[row]): scores[row] for row in own}
        parts.append(Part(f"Q{number}", [texts[row].strip() for row in own], truth, scored.scale))
    return parts


def accuracy(parts: list[Part], found: list[list[tuple[float, str]]]) -> dict[str, float]:
    """`found` has each answer's score and source."""
    errors = [
        (score - part.truth[text_key(text)], source)
        for part, own in zip(parts, found, strict=True)
        for text, (score, source) in zip(part.texts, own, strict=True)
    ]
    unread = [error for error, source in errors if source == "predicted"]
    return {
        "scores that are the lead's own": fmean(error == 0 for error, _ in errors),
        "unread scores that are": fmean(error == 0 for error in unread) if unread else np.nan,
        "mean error of unread scores": fmean(unread) if unread else np.nan,
    }


def alone(client: Client, parts: list[Part], slips: float) -> dict[str, float]:
    questions = [client.question(part.texts, scale=part.scale) for part in parts]
    exam, count = client.exam(questions, [range(len(part.texts)) for part in parts]), 0
    while asked := exam.suggest(ROUND_SIZE):
        for place, index in asked:
            questions[place].mark(index, parts[place].mark("", parts[place].texts[index], slips))
        count += len(asked)
    found = [[(a.score, a.source) for a in grades.answers] for grades in exam.grade().questions]
    return {"marks": count} | accuracy(parts, found)


class Sitting:
    """The people, and what each of them saw."""

    def __init__(self, parts: list[Part], tabs: dict, replicas: list, flags) -> None:
        self.parts, self.tabs = {part.name: part for part in parts}, tabs
        self.replicas, self.flags = replicas, flags
        self.download = tabs[LEAD].call("state")["download"]
        self.confirmed: list[tuple[str, str, str, float]] = []  # who, question, wording and score
        self.opened: dict[str, list[tuple[float, float]]] = defaultdict(list)  # by the card's key
        self.retries, self.asked, self.noticed_at = 0, 0, np.nan
        self.walks_at = np.inf
        self.idle: set[str] = set()
        self.is_over = threading.Event()

    def call(self, who: str, path: str, **message):
        """On either replica, and again if that fails, as a person would press again."""
        tab = self.tabs[who]
        for _ in range(600):
            tab.browser.server = random.choice(self.replicas)
            try:
                reply = tab.call(path, None, download=self.download, **message)
                if reply.status_code != 503:
                    assert reply.status_code == 200, reply.text + tab.browser.server.log()
                    return reply.json()
            except httpx2.TransportError:
                pass
            self.retries += 1
            time.sleep(0.1)
        raise TimeoutError(path)

    def take_card(self, who: str) -> str | None:
        """Returns its kind."""
        if not (card := self.call(who, "team/next")["card"]):
            return None
        since, part, text = time.monotonic(), self.parts[card["question"]["id"]], card["text"]
        if who == WALKER and len(self.confirmed) >= self.walks_at and card["kind"] == "first":
            self.opened[card["key"]].append((since, since + LEASE_SECONDS - 5))
            return "walked"
        time.sleep(random.uniform(*READING_SECONDS))
        slips, is_harsh = self.flags.slips * (who != LEAD), who == HARSH and self.flags.harsh
        score, draw = part.mark(who, text, slips, is_harsh), random.Random(f"ask {who} {text}")
        if who != LEAD and card["kind"] == "first" and draw.random() < ASKS_LEAD:
            self.call(who, "team/ask", ticket=card["ticket"])
            self.asked += 1
        else:
            path = "team/settle" if card["kind"] == "final" else "team/give"
            self.call(who, path, ticket=card["ticket"], scheme=card["scheme"], score=score)
            self.confirmed.append((who, part.name, text_key(text), score))
        if card["kind"] != "start":  # everyone has those open, on purpose
            self.opened[card["key"]].append((since, time.monotonic()))
        return card["kind"]

    def mark(self, who: str) -> None:
        try:
            while not self.is_over.is_set() and (kind := self.take_card(who)) != "walked":
                self.idle.discard(who)
                if not kind:
                    self.idle.add(who)
                    self.is_over.wait(3)
            self.idle.add(who)
        except BaseException:
            self.is_over.set()
            raise

    def visit(self) -> dict:
        """The lead gives her final marks, and looks at the team."""
        while self.take_card(LEAD) == "final":
            pass
        found = self.call(LEAD, "team/overview")
        harsh = next(one["figures"] for one in found["people"] if one["id"] == HARSH)
        if harsh and harsh["leaning"] == "harsh" and np.isnan(self.noticed_at):
            self.noticed_at = harsh["count"]
        return found

    def lead(self, expected: int, mishaps: list) -> dict:
        """Each mishap comes after so large a share of the marks, while the markers are at work."""
        visited, last, moved = 0, 0, time.monotonic()
        while not self.is_over.wait(0.2):
            if (count := len(self.confirmed)) != last:
                last, moved = count, time.monotonic()
            is_idle = len(self.idle) == self.flags.markers and time.monotonic() > moved + 1
            if mishaps and count >= mishaps[0][0] * expected:
                mishaps.pop(0)[1]()
            elif is_idle or count >= visited + expected / VISITS:
                found, visited, moved = self.visit(), count, time.monotonic()
                if not (found["left"] or found["forLead"] or found["toCheck"]):
                    assert not mishaps, "the exam was over before every mishap"
                    return found
        return {}


def together(parts: list[Part], graders: list[str], expected: int, flags) -> dict[str, float]:
    with ExitStack() as stack:
        postgres = stack.enter_context(serving.Postgres())
        url = postgres.database()
        replicas = list(stack.enter_context(serving.replicas(url, *graders)))
        rows = [
            {"id": f"s{student}", "question": part.name, "answer": text}
            for part in parts
            for student, text in enumerate(part.texts)
        ]
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        lead = replicas[0].lead(LEAD)
        course = lead.course()
        tabs = {LEAD: (tab := lead.exam(course, write_csv(folder / "exam.csv", rows)))}
        for place, part in enumerate(parts):
            tab.act("scheme.set_scale", place, text=",".join(map(str, part.scale)))
        markers = [f"M{number + 1}" for number in range(flags.markers)]
        tabs |= {name: lead.invite(course, name).tab(tab.id) for name in markers}
        sitting = Sitting(parts, tabs, replicas, flags)
        for _ in range(sitting.call(LEAD, "team/overview")["lacking"]):
            sitting.take_card(LEAD)

        def kill() -> None:
            replicas[0].process.kill()
            replicas[0] = stack.enter_context(serving.Server(url, *graders))

        def crash() -> None:
            postgres.crash()
            postgres.start()

        sitting.walks_at = 0.2 * expected
        with ThreadPoolExecutor(len(markers)) as threads:
            working = [threads.submit(sitting.mark, name) for name in markers]
            try:
                team = sitting.lead(expected, [(0.35, kill), (0.6, crash)])
            finally:
                sitting.is_over.set()
        for one in working:
            one.result()
        keys = [question["key"] for question in tab.call("state")["questions"]]
        graded = [sitting.call(LEAD, "grades", question=key)["answers"] for key in keys]
        with closing(Database(url)) as database, database.reading() as sql:
            saved = fold(Work(), store.read_all(sql, tab.id))
    found = [[(answer["score"], answer["source"]) for answer in own] for own in graded]
    return audit(sitting, saved, team) | accuracy(parts, found)


def audit(sitting: Sitting, saved: Work, team: dict) -> dict[str, float]:
    """What the people saw, against what the database holds."""
    confirmed = Counter(sitting.confirmed)
    recorded = Counter(
        (action.actor, action.question, key_in(action.answers[0]), action.fields["score"])
        for action in saved.actions
        if action.code == "did_mark"
    )
    kept = {
        (mark.marker, name, key_in(key.rpartition("/")[2]), mark.score)
        for name, work in saved.questions.items()
        for key, mark in (work.marks | work.seconds).items()
    }
    whys = Counter(one.why for work in saved.questions.values() for one in work.seconds.values())
    pairs = (pair for spans in sitting.opened.values() for pair in combinations(spans, 2))
    people = {one["id"]: one["figures"] for one in team["people"] if one["figures"]}
    fair = [
        one for name, one in people.items() if name not in (LEAD, sitting.flags.harsh and HARSH)
    ]
    return {
        "marks": confirmed.total(),
        "of those, on the first few": whys["start"],
        "second marks": whys["check"],
        "final marks in place of a marker's": whys["replaced"],
        "passed to the lead": sitting.asked,
        "lost": len((confirmed - recorded).keys() | (confirmed.keys() - kept)),
        "doubled": (recorded - confirmed).total(),
        "open for two": sum(a[0] < b[1] and b[0] < a[1] for a, b in pairs),
        "calls that failed, and were repeated": sitting.retries,
        "students left unsettled": team["students"]["all"] - team["students"]["n"],
        "agreement of the fair markers": sum(one["agreed"] for one in fair)
        / sum(one["compared"] for one in fair),
        "harsh marker's severity": people[HARSH]["severity"]["estimate"],
        "her marks when the lead first saw it": sitting.noticed_at,
        "fair markers called harsh or lenient": sum(bool(one["leaning"]) for one in fair),
    }


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--questions", type=int, default=10)
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--markers", type=int, default=8)
    parser.add_argument("--slips", type=float, default=0.1, help="the chance of one, on a mark")
    parser.add_argument("--no-harsh", dest="harsh", action="store_false")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    parts = make_exam(
        corpora.load(flags.data, "asap")[: flags.questions], flags.students, flags.seed
    )
    with (
        servers.Server("embedder", f"--model={flags.model}") as embedder,
        servers.Server("clusterer", f"--embedder={embedder.address}") as clusterer,
        Client.local(embedder=embedder.address, clusterer=clusterer.address) as client,
    ):
        one = alone(client, parts, flags.slips)
        corpora.print_table({"One marker": one})
        graders = [f"--embedder={embedder.address}", f"--clusterer={clusterer.address}"]
        team = together(parts, graders, int(one["marks"]), flags)
    team["times one marker's marks"] = team["marks"] / one["marks"]
    corpora.print_table({"The team": team, "One marker": one})


if __name__ == "__main__":
    main()
