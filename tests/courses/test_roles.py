"""Every route against every kind of visitor. A route with no row here fails the first test."""

import re
from contextlib import closing

import pytest
from starlette.routing import Mount

from courses.serving import Browser
from eshkol_courses.routes import application
from eshkol_courses.settings import Settings
from eshkol_courses.site import Site
from eshkol_web.routes import CALLS
from samples import ENGLISH, read_csv, write_csv

# The maker of the course; a lead whom she invited; a marker; a marker whom she removed; the maker
# of another course; and one who is not signed in.
ALL = {"maker", "lead", "marker", "removed", "outsider", "stranger"}
SIGNED_IN, MAKERS = ALL - {"stranger"}, {"maker", "outsider"}
LEADS, TEAM, NOBODY = {"maker", "lead"}, {"maker", "lead", "marker"}, set()
HOME, COURSE, EXAM = "POST /home/api", "POST /home/api/courses/{course}", "POST /exams/{exam}/api"

ROUTES = {
    "GET /": ALL,
    "GET /join": ALL,
    "GET /healthz": ALL,
    "GET /readyz": ALL,
    "GET /institution/callback": ALL,
    "GET /canvas/connect": SIGNED_IN,
    "GET /canvas/callback": SIGNED_IN,
    # Scripts, styles and words, which are the same for everyone.
    "GET /home/{file}": ALL,
    "GET /home/report/{file}": ALL,
    "GET /exams/{exam}/{file}": ALL,
    "GET /exams/{exam}/report/{file}": ALL,
    f"{HOME}/home": ALL,
    f"{HOME}/link/look": ALL,
    f"{HOME}/link/use": ALL,
    f"{HOME}/institution": ALL,
    f"{HOME}/leave": SIGNED_IN,
    f"{HOME}/courses/make": MAKERS,
    f"{HOME}/exams/{{exam}}/erase": LEADS,
    f"{COURSE}/erase": LEADS,
    f"{COURSE}/people": LEADS,
    f"{COURSE}/invite": LEADS,
    f"{COURSE}/invite-again": LEADS,
    f"{COURSE}/remove": LEADS,
    f"{COURSE}/add-exam": LEADS,
    "GET /exams/{exam}/": TEAM,
    "GET /exams/{exam}/api/file": LEADS,
    "GET /exams/{exam}/api/whole": LEADS,
    f"{EXAM}/state": TEAM,
    f"{EXAM}/answers": LEADS,
    f"{EXAM}/grades": LEADS,
    f"{EXAM}/alike": LEADS,
    f"{EXAM}/followers": LEADS,
    f"{EXAM}/differences": LEADS,
    f"{EXAM}/merged": LEADS,
    f"{EXAM}/queue": LEADS,
    f"{EXAM}/exam": LEADS,
    f"{EXAM}/student": LEADS,
    f"{EXAM}/reason": LEADS,
    f"{EXAM}/results": LEADS,
    f"{EXAM}/act": LEADS,
    f"{EXAM}/export": LEADS,
    f"{EXAM}/forget": LEADS,
    f"{EXAM}/draft": LEADS,
    f"{EXAM}/draft/plan": LEADS,
    f"{EXAM}/reader/plan": LEADS,
    f"{EXAM}/reader/start": LEADS,
    f"{EXAM}/reader/stop": LEADS,
    f"{EXAM}/reader/follow": LEADS,
    f"{EXAM}/upload": LEADS,
    f"{EXAM}/example": LEADS,
    f"{EXAM}/discard": LEADS,
    f"{EXAM}/look": LEADS,
    f"{EXAM}/open": LEADS,
    f"{EXAM}/learn": LEADS,
    f"{EXAM}/restore": LEADS,
    f"{EXAM}/lms/about": LEADS,
    f"{EXAM}/lms/needs": LEADS,
    f"{EXAM}/lms/name": LEADS,
    f"{EXAM}/lms/give_token": LEADS,
    f"{EXAM}/lms/pull": LEADS,
    f"{EXAM}/lms/progress": LEADS,
    f"{EXAM}/lms/plan": LEADS,
    f"{EXAM}/lms/send": LEADS,
    f"{EXAM}/team/next": TEAM,
    f"{EXAM}/team/give": TEAM,
    f"{EXAM}/team/judge": TEAM,
    f"{EXAM}/team/stay": TEAM,
    f"{EXAM}/team/prepare": TEAM,
    f"{EXAM}/team/ask": TEAM,
    f"{EXAM}/team/undo": TEAM,
    f"{EXAM}/team/settle": LEADS,
    f"{EXAM}/team/overview": LEADS,
    f"{EXAM}/team/assign": LEADS,
    f"{EXAM}/team/send_back": LEADS,
    # These name an address to call, or a path.
    f"{EXAM}/reader/last": NOBODY,
    f"{EXAM}/reader/models": NOBODY,
    f"{EXAM}/reader/try": NOBODY,
    f"{EXAM}/start": NOBODY,
    f"{EXAM}/again": NOBODY,
}


def test_every_route_has_a_row(tmp_path):
    found = {f"{EXAM}/{name}" for name in CALLS}
    with closing(Site(Settings(database=f"sqlite:///{tmp_path}/db"), "http://localhost")) as site:
        for route in application(site).routes:
            if isinstance(route, Mount):
                assert not route.routes
                found.add(f"GET {route.path}/{{file}}")
            else:
                found |= {f"{method} {route.path}" for method in route.methods - {"HEAD"}}
    assert found == set(ROUTES)


@pytest.fixture(scope="module")
def course(pair):
    maker, outsider = pair[0].lead("Maker"), pair[0].lead("Outsider")
    outsider.exam(outsider.course(), ENGLISH)
    tab = maker.exam(course := maker.course(), ENGLISH)
    tab.export("csv")
    people = {"maker": maker, "outsider": outsider, "stranger": Browser(pair[0])}
    for name, role in (("lead", "lead"), ("marker", "marker"), ("removed", "lead")):
        people[name] = maker.invite(course, name, role)
    [removed] = [p for p in maker.home(f"courses/{course}/people") if p["name"] == "removed"]
    maker.home(f"courses/{course}/remove", member=removed["id"])
    # She marks elsewhere, or she would be signed out altogether.
    elsewhere = outsider.home(f"courses/{outsider.course('Other')}/invite", name="removed")
    people["removed"].join(elsewhere["link"])
    return people, {"course": course, "exam": tab.id}


def test_each_route_admits_just_those_in_its_row(course):
    people, names = course

    def is_admitted(browser, route):
        method, path = route.split()
        path = path.format(**names, file="base.css" if "report" in path else "app.js")
        if method == "POST":  # a message that no call accepts, so that nothing is erased
            reply = browser.post(path, b"[]", None)
            assert reply.status_code in (200, 409, 401, 403, 404, 405), route
            return reply.status_code in (200, 409)
        reply = browser.get(path, params={"name": "english.graded.csv"})
        return reply.status_code == 200 or reply.headers.get("location", "/") != "/"

    found = {r: {name for name, one in people.items() if is_admitted(one, r)} for r in ROUTES}
    assert found == ROUTES


def test_another_courses_things_look_like_things_that_are_not_there(course):
    people, names = course
    outsider = people["outsider"]
    assert names["course"] not in str(outsider.home("home"))
    assert outsider.tab(names["exam"]).call("state", 404) == outsider.tab("0").call("state", 404)
    [member, *_] = people["maker"].home(f"courses/{names['course']}/people")
    own = outsider.home("home")["courses"][0]["id"]
    for call in ("remove", "invite-again"):
        outsider.home(f"courses/{own}/{call}", 404, member=member["id"])


def test_a_marker_is_told_nothing_that_names_a_student(lead, answers):
    tab = lead.exam(course := lead.course(), answers)
    tab.act("scheme.set_scale", text="0-2")
    for index in range(4):
        tab.act(
            "marks.give", index=index, score=index % 3, comment=f"Well done, SecretName0{index}"
        )
    rows = read_csv(answers)
    rows[3]["answer"] = "I have changed my mind."
    tab.open(write_csv(answers, rows))
    state = tab.call("state")
    assert "SecretName03" in str(state["notices"])

    marker, said = lead.invite(course, "Dana"), []
    own = marker.tab(tab.id)
    for step in ("give", "give", "ask"):
        said.append(str(dealt := own.call("team/next")))
        card = dealt["card"]
        more = {"scheme": card["scheme"], "score": 1} if step == "give" else {}
        said.append(str(own.call(f"team/{step}", ticket=card["ticket"], **more)))
    about = {"download": state["download"], "question": state["questions"][0]["key"]}
    for route in ROUTES:
        method, path = route.format(course=course, exam=tab.id, file="").split()
        for language in ("en", "he"):
            if method == "GET":
                said.append(marker.get(path).text)
            elif not path.endswith("/home/api/leave"):
                for message in ({}, about):
                    said.append(
                        marker.post(path, message, None, params={"language": language}).text
                    )
    assert sum("Midterm" in text for text in said) >= 4
    assert not re.findall(".{,80}Secret.{,80}", "\n".join(said))
