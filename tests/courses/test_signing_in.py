"""Links, sessions and cookies; and what the server refuses to start with."""

import json
import logging
import sqlite3
import subprocess
import threading
import warnings
from contextlib import closing

import pytest
from pydantic import ValidationError

from courses.serving import Browser, Server
from eshkol_courses.settings import Settings
from eshkol_courses.watching import log_as_json
from servers import ESHKOL


def token(link):
    return link.partition("#")[2]


def sql(server, statement):
    with closing(sqlite3.connect(server.database.removeprefix("sqlite:///"))) as database, database:
        return list(database.iterdump() if statement == "dump" else database.execute(statement))


def courses_of(browser):
    return [course["name"] for course in browser.home("home").get("courses", ())]


def test_only_the_first_of_two_replicas_prints_a_link(pair):
    assert sum("/join#" in server.log() for server in pair) == 1


def test_a_link_outlasts_a_scanner_works_once_and_is_stored_and_logged_nowhere(pair, lead):
    link = lead.home(f"courses/{lead.course()}/invite", name="Dana")["link"]
    scanner, dana = Browser(pair[0]), Browser(pair[1])
    assert scanner.http.get(link).status_code == 200
    assert scanner.home("link/look", token=token(link))["course"] == "Biology"
    assert courses_of(dana.join(link)) == ["Biology"]
    assert scanner.home("link/use", 409, token=token(link))["code"] == "dead_link"

    unused = lead.home(f"courses/{lead.course()}/invite", name="Avi")["link"]
    kept = str([sql(pair[0], "dump"), *(s.log() + s.metrics() for s in pair)])
    for secret in (token(link), token(unused), dana.http.cookies["eshkol-session"]):
        assert len(secret) > 40
        assert secret not in kept


def test_links_and_sessions_expire(server, lead):
    course = lead.course()
    dana = lead.invite(course, "Expiring")
    invited = lead.home(f"courses/{course}/invite", name="Late")
    sql(server, f"update links set expires = expires - 7 * 86400 where member = '{invited['id']}'")
    Browser(server).home("link/use", 409, token=token(invited["link"]))
    hers = "person in (select id from people where name = 'Expiring')"
    for days, expected in ((29, ["Biology"]), (1, [])):
        sql(server, f"update sessions set expires = expires - {days} * 86400 where {hers}")
        assert courses_of(dana) == expected


def test_a_lead_withdraws_a_link_and_a_place(server, lead):
    calls = f"courses/{lead.course()}"
    first = lead.home(f"{calls}/invite", name="Dana")
    second = lead.home(f"{calls}/invite-again", member=first["id"])
    Browser(server).home("link/use", 409, token=token(first["link"]))
    lost_laptop = Browser(server).join(second["link"])
    third = lead.home(f"{calls}/invite-again", member=first["id"])
    assert courses_of(lost_laptop) == []
    lead.home(f"{calls}/remove", member=first["id"])
    Browser(server).home("link/use", 409, token=token(third["link"]))
    own, dana = lead.home(f"{calls}/people")
    assert dana["standing"] == "removed"
    assert lead.home(f"{calls}/remove", 409, member=own["id"])["code"] == "not_yourself"
    assert lead.home(f"{calls}/invite", 409, name=" dana ")["code"] == "name_taken"


def test_a_removed_lead_comes_back_by_no_link_that_she_made_and_no_request_that_she_began(lead):
    calls = f"courses/{(course := lead.course())}"
    avi = lead.invite(course, "Avi", "lead")
    own, others = (one.home(f"{calls}/invite", name=n) for one, n in ((avi, "X"), (lead, "Y")))

    def held_back():
        yield b'{"name": "Avi again", '
        lead.home(f"{calls}/remove", member=lead.home(f"{calls}/people")[0]["id"])
        yield b'"role": "lead"}'

    reply = avi.http.post(f"{avi.server.url}/home/api/{calls}/invite", content=held_back())
    assert reply.status_code in (401, 404)
    avi.home("link/look", 409, token=token(own["link"]))
    avi.home("link/look", token=token(others["link"]))


def test_revoking_a_lead_ends_the_links_that_she_made_and_her_lms_tokens(server):
    rina = server.lead("Revoked")
    link = rina.home(f"courses/{rina.course()}/invite", name="Rina again", role="lead")["link"]
    sql(server, "insert into lms_tokens select id, 'lms', '' from people where name = 'Revoked'")
    server.accounts.revoke_lead("Revoked")
    rina.home("link/look", 409, token=token(link))
    assert not sql(server, "select * from lms_tokens where site = 'lms'")


def test_a_leads_link_opens_none_of_her_markers_other_courses(server, lead):
    dana = server.lead("Dana, who leads too")
    dana.course("Her own")
    calls = f"courses/{lead.course()}"
    invited = lead.home(f"{calls}/invite", name="Dana")
    assert lead.home("link/use", 409, token=token(invited["link"]))["code"] == "already_in_course"
    assert courses_of(dana.join(invited["link"])) == ["Biology", "Her own"]
    again = Browser(server).join(lead.home(f"{calls}/invite-again", member=invited["id"])["link"])
    assert (courses_of(again), courses_of(dana)) == (["Biology"], ["Her own"])
    again.home("courses/make", 403, name="Mine")


def test_a_marker_who_becomes_a_lead_keeps_her_place(server, lead):
    dana = lead.invite(lead.course(), "Dana")
    dana.join(server.lead_link("Dana, promoted")).course("Her own")
    assert courses_of(dana) == ["Biology", "Her own"]


def test_signing_out_ends_the_session_on_the_server(server):
    laptop, phone, tablet = (server.lead("Many computers") for _ in range(3))
    cookie = laptop.http.cookies["eshkol-session"]
    laptop.home("leave")
    laptop.post("/home/api/leave", status=401, headers={"cookie": f"eshkol-session={cookie}"})
    assert tablet.home("home")["person"]
    phone.home("leave", everywhere=True)
    assert not tablet.home("home")["person"]


@pytest.mark.system
def test_the_operator_invites_a_lead_again_and_revokes_her(server, run):
    flags = ["--database", server.database]
    rina = server.lead("Rina")
    rina.course()
    run("invite", "Rina", "--revoke", flags=flags)
    assert courses_of(rina) == []
    assert courses_of(rina.join(run("invite", "Rina", flags=flags).stdout.strip())) == ["Biology"]


def test_other_sites_and_other_host_names_are_refused(server, lead):
    port = server.address.rpartition(":")[2]
    for headers in (
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": f"other.example:{port}"},
    ):
        made = lead.post("/home/api/courses/make", {"name": "Forged"}, None, headers=headers)
        assert made.status_code == 403
    lead.post("/home/api/courses/make", {"name": "Hers"}, headers={"origin": server.url})
    assert courses_of(lead) == ["Hers"]
    assert "frame-ancestors 'none'" in lead.get("/").headers["content-security-policy"]


@pytest.mark.system
def test_behind_https_it_serves_that_host_alone_with_a_secure_cookie_and_stops_cleanly(tmp_path):
    public = "https://eshkol.example.edu"
    with Server(f"sqlite:///{tmp_path}/db", f"--public-url={public}:443/") as server:
        link, browser = server.log().splitlines()[0], Browser(server)
        assert link.startswith(f"{public}/join#")
        assert [browser.get(path).status_code for path in ("/", "/readyz")] == [403, 200]
        headers = {"host": "eshkol.example.edu", "origin": public}
        reply = browser.post("/home/api/link/use", {"token": token(link)}, None, headers=headers)
        name, *attributes = reply.headers["set-cookie"].split("; ")
        assert name.startswith("__Host-")
        assert {"Secure", "HttpOnly", "SameSite=lax", "Path=/"} <= set(attributes)
        assert (tmp_path / "db").stat().st_mode & 0o077 == 0
        server.process.terminate()
        assert server.process.wait() == 0


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ({"listen": "0.0.0.0:8400"}, "--public-url"),
        ({"listen": "[::]:8400", "public_url": "http://localhost:8400"}, "--public-url"),
        ({"listen": "0.0.0.0:8400", "public_url": "http://eshkol.example.edu"}, "https://"),
        ({"public_url": "https://example.edu/eshkol"}, "a host alone"),
        ({"oidc_issuer": "https://login.example.edu"}, "go together"),
    ],
)
def test_settings_that_would_be_unsafe_are_refused(flags, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Settings(**flags)


@pytest.mark.filterwarnings("always")
def test_neither_a_threads_error_nor_a_warning_is_quoted_in_the_log(monkeypatch, capsys):
    monkeypatch.setattr(threading, "excepthook", threading.__excepthook__)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    with warnings.catch_warnings(record=True) as printed:
        log_as_json()
        warnings.warn("Secret cell", stacklevel=1)
        logging.captureWarnings(False)
    (thread := threading.Thread(target=float, args=["Secret answer"])).start()
    thread.join()
    assert not printed
    assert json.loads(said := capsys.readouterr().err)["exception"] == "ValueError"
    assert "Secret" not in said


def test_the_laptops_page_loads_no_sql_library():
    code = "import sys, eshkol_cli.app, eshkol_web.server; print(*sys.modules)"
    loaded = subprocess.check_output([ESHKOL[0], "-c", code], text=True).split()
    assert "eshkol_web.routes" in loaded
    assert not {"sqlalchemy", "alembic", "psycopg", "eshkol_courses"} & set(loaded)
