"""Every name of an earlier release is still there, unless the changelog lists it."""

import re
from pathlib import Path

import pytest

from release.surface import ROOT, facts

PINNED = sorted(Path(__file__).parent.glob("*/surface.txt"))
HEADING = "### Names that are removed or changed"


def listed(changelog):
    """The names in the first column of each release's table."""
    tables = (part.partition("\n#")[0] for part in changelog.split(HEADING)[1:])
    cells = (cell for table in tables for cell in re.findall(r"^\|([^|]*)", table, re.MULTILINE))
    return {name for cell in cells for name in re.findall(r"`([^`]+)`", cell)}


def names(fact):
    """What a changelog may call the thing that a fact is about, or the whole that it is in."""
    if command := re.match(r"eshkol ((?:serve )?[a-z]+) (--?[a-z-]+)?", fact):
        return {f"eshkol {command[1]}", f"eshkol {command[1]} {command[2]}", command[2]}
    if re.match(r"\w+\.proto |chart\.|extra ", fact):
        return {fact.split()[0 if fact.startswith("chart") else 1]}
    path, *rest = fact.replace(".Async", ".").split()
    name = re.sub(r"^eshkol\.([a-z]+\.)?", "", path)
    found = {name, name.partition(".")[0]} if name.count(".") else {name}
    if rest[:1] == ["takes"]:
        argument = rest[1].partition("=")[0]
        found |= {f"{name}({argument}=)", f"{name}.{argument}"}
    return found


def broken(pinned, now, excused):
    required = dict(fact.split(" requires ") for fact in now if " requires " in fact)
    unplaced = {fact.rpartition(" at ")[0] for fact in now if " takes " in fact}
    shortened = {name.partition(".")[0] for name in excused}

    def holds(fact):
        name, _, arguments = fact.partition(" requires ")
        if arguments and name in required:  # an argument may become optional
            return set(re.findall(r"\w+", required[name])) <= set(re.findall(r"\w+", arguments))
        # A result that has lost a field has the later ones at other places.
        is_result = (
            fact.startswith("eshkol.results.") and fact.split()[0].split(".")[2] in shortened
        )
        return is_result and " takes " in fact and fact.rpartition(" at ")[0] in unplaced

    return sorted(fact for fact in pinned - now if not (holds(fact) or names(fact) & excused))


@pytest.fixture(scope="module")
def now():
    return facts()


@pytest.mark.parametrize("pinned", PINNED, ids=lambda path: path.parent.name)
def test_nothing_has_gone_that_the_changelog_does_not_list(now, pinned):
    excused = listed((ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))
    assert broken(set(pinned.read_text().splitlines()), now, excused) == []


@pytest.mark.parametrize(
    ("fact", "name"),
    [
        ("eshkol.AsyncQuestion.mark takes alone=False by name", "Question.mark(alone=)"),
        ("eshkol.Question.withdraw requires (self, index)", "Question.withdraw"),
        ("eshkol.opinions.Opinion.phrase", "Opinion.phrase"),
        ("eshkol serve embedder --model", "eshkol serve embedder --model"),
        ("question.proto Mark.alone = 7: 8", "Mark.alone"),
    ],
)
def test_a_removal_fails_unless_it_is_listed_by_its_own_name(now, fact, name):
    changelog = f"{HEADING}\n\n| `{name}` | `other` |\n\n### More\n\n| `another` |"
    assert listed(changelog) == {name}
    assert fact in now
    assert broken({fact}, now - {fact}, {name}) == []
    assert broken({fact}, now - {fact}, {"Question.mark(marker=)", "Mark.order"}) == [fact]
