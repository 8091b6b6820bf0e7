"""A teacher follows the queue to its end, at the default settings: how much does she read, and
how fair are the scores that she has not read?

She marks five suggested answers, and then the head of the queue, five at a time.
"""

from collections import defaultdict
from statistics import fmean

import corpora
from accuracy import TARGET
from eshkol import Client
from eshkol.simulation import ROUND_SIZE, reveal
from opinions import opinions_of

# The set, the size of a class or None for whole questions, and the readers.
CLASSES = {
    "asap-40": ("asap_opinions", 40, ["none", "opinion", "weak_opinion", "length", "noisy"]),
    "beetle": ("beetle_opinions", None, ["none", "opinion", "length"]),
    "asap-200": ("asap_opinions", 200, ["none", "opinion"]),
    "hebrew-40": ("asap_hebrew", 40, ["none", "opinion"]),
    "saf-40": ("saf_german", 40, ["none", "length"]),
    "powergrading": ("powergrading", None, ["none"]),
}


def follow(client, scored, reader, figures) -> None:
    truth, (lowest, *_, full), counts = scored.scores, scored.scale, []
    question = client.question(
        scored.texts, scale=scored.scale, opinions=opinions_of(scored, reader)
    )
    read = len(reveal(question, truth, ROUND_SIZE))
    while (grades := question.grade()).queue:
        counts.append((read, grades.remaining_marks))
        for answer, score in zip(grades.answers, truth, strict=True):
            if answer.source == "predicted":
                kind = "another flag" if set(answer.review_reasons) - {"uncertain"} else "the rest"
                figures[f"wrong, along the way: {kind}"].append(answer.score != score)
        for index in grades.queue[:ROUND_SIZE]:
            question.mark(index, truth[index])
            read += 1
    pairs = [(answer.score, score) for answer, score in zip(grades.answers, truth, strict=True)]
    agreed = sum(given == score for given, score in pairs) / len(pairs)
    figures["read"].append(read / len(truth))
    figures["agreement"].append(agreed)
    figures["reach"].append(agreed >= TARGET)
    figures["zeroed"] += [given == lowest for given, score in pairs if score == full]
    figures["inflated"] += [given == full for given, score in pairs if score != full]
    figures["error of the count left"] += [abs(said / (read - then) - 1) for then, said in counts]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--classes", nargs="+", default=list(CLASSES), choices=list(CLASSES))
    flags = parser.parse_args()
    with Client.local(flags.model) as client:
        for kind in flags.classes:
            name, size, readers = CLASSES[kind]
            questions, columns = corpora.load(flags.data, name), {}
            classes = [each for q in questions for each in q.classes(size or len(q.rows))]
            for reader in readers:
                figures = defaultdict(list)
                opined = [c for c in classes if "opinion" not in reader or any(c.column(reader))]
                for scored in opined:
                    follow(client, scored, reader, figures)
                means = {row: fmean(values) for row, values in figures.items()}
                columns[f"{kind}, {reader}"] = means | {"classes": len(opined)}
            corpora.print_table(columns)


if __name__ == "__main__":
    main()
