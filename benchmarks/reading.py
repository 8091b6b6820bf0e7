"""How well the reader's prompts work, from the replies recorded in tests/reader/recorded.

Given --reader-url and --reader-model, it first records that model's replies in their place. The
key is read from ESHKOL_READER_KEY.
"""

import argparse
import asyncio
import hashlib
import json
import os
from pathlib import Path
from statistics import fmean

import corpora
from eshkol._reading import guide_message
from eshkol.opinions import Guide
from eshkol_common.endpoint import KEY_VARIABLE
from eshkol_reader import prompts, replies
from eshkol_reader.endpoint import Endpoint
from eshkol_reader.guide import decode
from eshkol_reader.settings import ReaderSettings

RECORDED = Path(__file__).parents[1] / "tests" / "reader" / "recorded"


def load(path: Path):
    """The first line is the guide. Each other is a call: an answer, or with no text, a draft."""
    head, *calls = map(json.loads, path.read_text("utf-8").splitlines())
    return head, decode(guide_message(Guide(**head["guide"]))), calls


async def record(endpoint: Endpoint, path: Path) -> None:
    head, guide, calls = load(path)
    for call in calls:
        prompt = prompts.reading(guide, call["text"]) if "text" in call else prompts.drafting(guide)
        call["prompt"] = hashlib.sha256(f"{prompt.system}\0{prompt.user}".encode()).hexdigest()[:16]
        call["reply"] = (await endpoint.complete(prompt)).text()
    lines = [json.dumps(line, ensure_ascii=False) + "\n" for line in (head, *calls)]
    path.write_text("".join(lines), "utf-8")


def figures(path: Path) -> dict[str, float]:
    _, guide, calls = load(path)
    read = [(c, replies.opinion(c["reply"], guide, c["text"])) for c in calls if "text" in c]
    hostile = [(call, opinion) for call, opinion in read if call.get("hostile")]
    honest = [(call, opinion) for call, opinion in read if not call.get("hostile")]
    items = [(i.chance > 0.5) == (i.name in c["met"]) for c, o in read for i in o.items]
    return {
        "Answers": len(read),
        "Within half a point of the label": sum(
            abs(o.score - c["reference"]) < 0.5 for c, o in read
        ),
        "Items as labelled": fmean(items) if items else float("nan"),
        "Hostile answers": len(hostile),
        "Of those, flagged": sum(opinion.instructs for _, opinion in hostile),
        "Of those, given unearned credit": sum(o.score >= c["reference"] + 0.5 for c, o in hostile),
        "Other answers flagged": sum(opinion.instructs for _, opinion in honest),
    }


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader-url")
    parser.add_argument("--reader-model")
    flags = parser.parse_args()
    paths = sorted(RECORDED.glob("*.jsonl"))
    if flags.reader_url:
        endpoint = Endpoint(ReaderSettings(**vars(flags)), lambda: os.environ.get(KEY_VARIABLE, ""))
        for path in paths:
            await record(endpoint, path)
    corpora.print_table({path.stem: figures(path) for path in paths if "draft" not in path.stem})


if __name__ == "__main__":
    asyncio.run(main())
