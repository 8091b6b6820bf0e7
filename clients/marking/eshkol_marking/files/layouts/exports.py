"""Exports that need only a description. To add one, describe it here and list it in `DESCRIBED`."""

from eshkol_marking.files.layouts import packed
from eshkol_marking.files.layouts.described import Export, Field, Fields, renaming
from eshkol_marking.files.layouts.moodle_text import with_lines
from eshkol_marking.files.layouts.moodle_words import words
from eshkol_marking.files.table import Header, Table
from eshkol_marking.wording import Notice

GRADESCOPE = Export(
    "layout_gradescope",
    signs=("submission id", "status", "total score", "max points"),
    answers=r"question (\S+) response",
    renamed=renaming({"id number": ("Student ID", "SID"), "section": ("Sections",)}),
    status="status",
    not_handed_in="Missing",
    points="score",
    out_of="weight",
    fields=packed.gradescope_fields,
)

SAKAI = Export(
    "layout_sakai",
    signs=("final score", "grader's comments"),
    answers=r"part (\d+), question (\d+), (?:pool .*, )?response",
    status="order of submission (1=first)",
    not_handed_in="No submission",
    student="submission id",  # in an anonymous test
    order="order of submission (1=first)",
    when="submit time",
    wording="question text",
    blank="No Answer",
    not_shown="-",
)

OPEN_EDX_ORA = Export(
    "layout_ora",
    signs=("submission id", "anonymized student id", "date/time response submitted"),
    answers="response",
    student="anonymized student id",
    question="location",
    title="problem name",
    when="date/time response submitted",
    fields=packed.ora_parts,
)


def _variants(table: Table) -> list[Notice]:
    question, keys = table.header.find("qid"), table.header.find("true answer")
    seen: dict[str, set[str]] = {}
    for line in table.lines:
        seen.setdefault(line.at(question), set()).add(line.at(keys))
    varied = [name for name, answers in seen.items() if len(answers) > 1]
    return [Notice("questions_vary", names=varied)] if varied else []


PRAIRIELEARN = Export(
    "layout_prairielearn",
    signs=("qid", "submission id", "submitted answer"),
    answers="submitted answer",
    renamed=renaming({"email": ("uid",), "id number": ("uin",), "name": ("group_name",)}),
    student="name",
    question="qid",
    order="submission id",
    fields=packed.prairielearn_inputs,
    # Its upload refuses a long row.
    not_uploaded=(
        "params",
        "true answer",
        "submitted answer",
        "old partial scores",
        "old feedback",
    ),
    notes=_variants,
)

_WORKSHEET_WORDS = renaming(
    {
        key: words(key)
        for key in (
            *("identifier", "full name", "email", "id number", "username", "state", "grade"),
            *("maximum grade", "submission modified", "grade modified"),
        )
    }
)


def _worksheet_header(header: Header) -> Header:
    """The text and the comments are headed by plug-ins' names, so their places are used."""
    header = _WORKSHEET_WORDS(header)
    handed, graded = header.find("submission modified"), header.find("grade modified")
    if handed is None or graded is None:
        return header
    between = [at for at in range(handed + 1, graded) if header.names[at]]
    after = [at for at in range(graded + 1, len(header.names)) if header.names[at]]
    return header.with_keys(
        {
            found[0]: key
            for key, found in (("online text", between), ("feedback comments", after))
            if len(found) == 1 and not header.has(key)
        }
    )


def _online_text(cell: str) -> Fields:
    """Moodle takes no empty submission, so one with no text has a file or a picture."""
    is_stripped = cell.endswith("   ")  # as newer versions leave it, with no tags
    return {"": Field(with_lines(cell.rstrip()), not cell.strip(), may_be_html=not is_stripped)}


MOODLE_WORKSHEET = Export(
    "layout_moodle_worksheet",
    signs=("identifier", "state", "grade modified"),
    answers="online text",
    renamed=_worksheet_header,
    student="identifier",
    status="state",
    not_handed_in="|".join(words("not handed in")),
    handed_in="|".join(words("handed in")),
    when="submission modified",
    points="grade",
    out_of="maximum grade",
    fields=_online_text,
    not_uploaded=(),
)

DESCRIBED = (GRADESCOPE, SAKAI, OPEN_EDX_ORA, PRAIRIELEARN, MOODLE_WORKSHEET)
