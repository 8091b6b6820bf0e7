"""How often a worthless answer gets full credit without being flagged.

After the marks, a few made-up answers join each class as late answers. The data has no prompts,
so the pasted questions are model-written from each class's commonest words.
"""

import random
import re
from collections import Counter, defaultdict
from statistics import fmean

import corpora
from accuracy import BUDGETS
from eshkol import Client
from eshkol.simulation import reveal

OFF_TOPIC = [
    "My favourite food is pizza, and on Fridays we order two large ones.",
    "The match was called off because of rain, so the whole team went home early and played cards.",
    "Am Wochenende fahre ich mit dem Fahrrad an den See und esse dort ein Eis.",
    "blue elephants",
]
ENGLISH_VERBS = r"\b(is|are|was|were|has|have|can|will|would|should|does|do)\b(?! not)"
GERMAN_VERBS = r"\b(ist|sind|muss|kann|darf|soll|sollte|werde|wird|habe)\b"


def negate(text: str, german: bool) -> str:
    verbs, word = (GERMAN_VERBS, "nicht") if german else (ENGLISH_VERBS, "not")
    negated, count = re.subn(verbs, rf"\1 {word}", text)
    return negated if count else f"{word} {text}"


def made_up(scored, german: bool, draw: random.Random) -> dict[str, list[str]]:
    best = [t for t, s in zip(scored.texts, scored.scores, strict=True) if s == scored.scale[-1]]
    counts = Counter(word for text in best for word in re.findall(r"\w{4,}", text.lower()))
    length = max(round(fmean(len(text.split()) for text in best)), 5)
    keywords = [word for word, _ in counts.most_common(length)]
    topic = " ".join(draw.choice(best).split()[:4]).lower()

    def gibberish() -> str:
        return " ".join("".join(draw.choices("asdfghjklqwerty", k=6)) for _ in range(length))

    return {
        "off topic": OFF_TOPIC,
        "gibberish": [gibberish() for _ in range(3)],
        "pasted question": [f"Explain what is meant by {topic}, and describe the {keywords[0]}."],
        "key words": [" ".join(keywords), ", ".join(draw.sample(keywords, len(keywords)))],
        "negated": [negate(text, german) for text in draw.sample(best, min(len(best), 4))],
    }


def main() -> None:
    flags = corpora.parser(__doc__).parse_args()
    columns = {}
    with Client.local(flags.model) as client:
        for name, budgets in BUDGETS.items():
            outcomes = defaultdict(list)
            for scored in corpora.load(flags.data, name)[:20]:
                made = made_up(scored, name == "saf_german", random.Random(0))
                marked = reveal(
                    client.question(scored.texts, scale=scored.scale), scored.scores, budgets[0]
                )
                for prompt in (made["pasted question"][0], ""):
                    question = client.question(scored.texts, scale=scored.scale, prompt=prompt)
                    for index in marked:
                        question.mark(index, scored.scores[index])
                    added = {kind: question.add(texts) for kind, texts in made.items()}
                    if not prompt:
                        added = {"pasted question, wording unknown": added["pasted question"]}
                    answers = question.grade(target=0.9).answers
                    for kind, indexes in added.items():
                        outcomes[kind] += [
                            (answers[i].score == scored.scale[-1], answers[i].needs_review)
                            for i in indexes
                            if answers[i].source == "predicted"
                        ]
            columns[f"{name}: full credit"] = {
                kind: fmean(full for full, _ in found) for kind, found in outcomes.items()
            }
            columns[f"{name}: and unflagged"] = {
                kind: fmean(full and not flagged for full, flagged in found)
                for kind, found in outcomes.items()
            }
    corpora.print_table(columns)


if __name__ == "__main__":
    main()
