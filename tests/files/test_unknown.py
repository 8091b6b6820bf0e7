"""An export of an unknown kind, with its answers named by a flag or on the page."""

import pytest

from files import builders as b


@pytest.fixture(params=["flag", "page"])
def read(request, tmp_path):
    def named(text):
        column = text.partition("\n")[0].split(",").index("Essay") + 1
        how = (
            {"answer_column": "Essay"} if request.param == "flag" else {"roles": {column: "answer"}}
        )
        return b.read(tmp_path, text, **how)

    return named


def test_drafts_are_set_aside_and_what_is_in_doubt_waits_for_a_person(read):
    found = read(
        "Username,Status,Essay\ns1,Draft,half\ns1,Submitted,whole\ns2,No submission,\n"
        "s3,Submitted,\ns4,Parked,maybe\ns5,Submitted,No Answer\n"
    )
    assert [(row.identity["username"], row.attachment) for row in found.rows] == [
        ("s1", False),
        *((name, True) for name in ("s3", "s4", "s5")),
    ]
    assert (found.rows[0].answer, found.rows[1].answer[:8]) == ("whole", "[missing")
    assert found.unfinished == [{"username": "s2"}]


def test_an_export_in_any_language_gives_no_sure_zero(read):
    found = read("Alunno,Quando,Essay\na,2025-03-03 09:00,luce\nb,2025-03-03 09:05,\n")
    assert [row.attachment for row in found.rows] == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Email,Attempt,Essay\ns@example.org,1,a\ns@example.org,2,b\n", "row 2 and row 3"),
        ("uid,submission_id,Essay\ns1,1,a\ns1,2,b\n", "row 2 and row 3"),
        ("Post,Submitted at,Essay\ns@example.org,1,a\ns@example.org,2,b\n", "row 2 and row 3"),
        ("Attempt,Item,Essay\n1,ice,a\n1,salt,b\n1,ice,c\n", "'Item'.*--question-column"),
    ],
)
def test_attempts_and_questions_are_not_merged(read, text, message):
    with b.refused(message):
        read(text)


def test_a_blank_in_her_own_sheet_is_a_blank(read):
    assert [(r.answer, r.attachment) for r in read("id,Essay\n1,a\n2,\n").rows] == [
        ("a", False),
        ("", False),
    ]
