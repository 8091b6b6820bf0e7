"""A team over HTTP, on two replicas. The rules are tested in tests/marking/test_team.py."""

from samples import read_csv, write_csv


def test_a_teams_work_names_no_student_and_outlasts_new_files(pair, lead, answers):
    tab = lead.exam(course := lead.course(), answers)
    tab.act("scheme.set_scale", text="0-2")
    dana, omer = (lead.invite(course, name).tab(tab.id) for name in ("Dana", "Omer"))
    omer.browser.server = pair[1]
    said = [marker.call("team/next") for marker in (dana, omer)]
    hers, his = (reply["card"] for reply in said)
    assert hers["text"] != his["text"]

    # Both cards are still open when the rows change their order.
    tab.open(write_csv(answers, read_csv(answers)[::-1]))
    said.append(dana.call("team/ask", ticket=hers["ticket"], note="Is this enough?"))
    said.append(omer.call("team/give", ticket=his["ticket"], scheme=his["scheme"], score=1))
    said.append(omer.call("team/next"))
    assert said[-1]["count"] == 1
    assert "Secret" not in str(said)

    again = lead.exam(course, title="Again")
    content = lead.get(f"{tab.api}/whole").content
    again.call("restore", names=[again.upload("Midterm.zip", content)])
    assert (
        omer.browser.tab(again.id).call("team/next")["undo"]["words"] == "the mark 1 on one answer"
    )
    while (card := again.call("team/next")["card"])["kind"] == "first":
        again.call("team/give", ticket=card["ticket"], scheme=card["scheme"], score=2)
    assert (card["text"], card["notes"][0]["note"]) == (hers["text"], "Is this enough?")
