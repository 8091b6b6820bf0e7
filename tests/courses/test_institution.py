"""Signing in by OpenID Connect, in Chromium, against Canaille on loopback."""

import json
import subprocess
from contextlib import suppress
from uuid import uuid4

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from courses.serving import Browser, Server, free_port
from deploy.tools import tool
from review.conftest import browser  # noqa: F401 (a fixture)
from serving.wire import eventually

pytestmark = pytest.mark.system

PASSWORD = "a long enough password"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, own = tmp_path_factory.mktemp("provider"), f"127.0.0.1:{free_port()}"
    host, client = f"127.0.0.1:{free_port()}", str(uuid4())
    (folder / "config.toml").write_text(
        f'SECRET_KEY = "{uuid4()}"\nSERVER_NAME = "{host}"\nPREFERRED_URL_SCHEME = "http"\n'
        f'[CANAILLE_SQL]\nDATABASE_URI = "sqlite:///{folder}/provider.db"\n[CANAILLE_OIDC]\n'
    )
    # Two people of one name, as an institution may well have.
    users = [
        {"id": str(uuid4()), "user_name": name, "password": PASSWORD, "formatted_name": "Dana"}
        for name in ("dana", "namesake")
    ]
    registered = {
        "id": client,
        "client_id": "eshkol",
        "client_secret": "a-secret",
        "client_name": "Eshkol",
        "audience": [client],
        "redirect_uris": [f"http://{own}/institution/callback"],
        "token_endpoint_auth_method": "client_secret_basic",
        "grant_types": ["authorization_code"],
        "response_types": ["code"],
        "scope": ["openid"],
    }
    env = {"CANAILLE_CONFIG": str(folder / "config.toml"), "AUTHLIB_INSECURE_TRANSPORT": "1"}
    flags = [f"--listen={own}", f"--oidc-issuer=http://{host}", "--oidc-client-id=eshkol"]
    with (folder / "log").open("w") as log:
        options = {"env": env, "cwd": folder, "stdout": log, "stderr": log, "text": True}
        everything = json.dumps({"user": users, "client": [registered]})
        for step in ("install", "restore"):
            subprocess.run([tool("canaille"), step], input=everything, check=True, **options)
        provider = psutil.Popen(
            [tool("canaille"), "run", f"--bind={host}", "--workers=0"], **options
        )

    def is_up():
        assert provider.poll() is None, (folder / "log").read_text()
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://{host}/.well-known/openid-configuration").is_success

    try:
        secret = {"ESHKOL_OIDC_CLIENT_SECRET": "a-secret"}
        with Server(f"sqlite:///{folder}/db", *flags, env=secret) as server:
            eventually(is_up)
            yield server
    finally:
        for process in (*provider.children(), provider):
            process.kill()


def sign_in(page, user):
    page.click("#institution")
    for name, value in (("login", user), ("password", PASSWORD)):
        page.fill(f"input[name={name}]", value)
        page.keyboard.press("Enter")
    if page.wait_for_selector("#accept, #language").get_attribute("id") == "accept":
        page.click("#accept")  # it asks for her consent the first time
    return page.locator("main#view")


def test_an_invited_account_comes_back_without_a_link_and_no_other_does(server, browser):  # noqa: F811
    def visit(link):
        page = browser.new_page(locale="en-US")
        # The provider's styles, fonts and scripts would take most of the time.
        page.route("**/static/**", lambda route: route.abort())
        page.goto(link)
        return page

    lead = server.lead()
    calls = f"courses/{lead.course()}"
    invited = lead.home(f"{calls}/invite", name="Dana")
    expect(sign_in(visit(invited["link"]), "dana")).to_contain_text("Biology")
    Browser(server).home("link/look", 409, token=invited["link"].partition("#")[2])

    page = visit(server.url)
    expect(sign_in(page, "dana")).to_contain_text("Biology")
    expect(sign_in(visit(server.url), "namesake")).to_contain_text("has not been invited")
    lead.home(f"{calls}/remove", member=invited["id"])
    page.reload()
    expect(page.locator("main")).not_to_contain_text("Biology")
    assert "a-secret" not in server.log()


def test_a_reply_that_this_browser_did_not_ask_for_signs_nobody_in(server):
    asker, other = Browser(server), Browser(server)
    asked = httpx2.URL(asker.home("institution")["address"]).params
    assert asked["code_challenge_method"] == "S256"
    assert asked["nonce"]
    for one in (other, asker):  # without the cookie; and with a code that was never given
        reply = one.get("/institution/callback", params={"state": asked["state"], "code": "x"})
        assert reply.headers["location"] == "/#failed=institution_failed"
        assert not one.home("home")["person"]
    assert server.log().count("signing in at") == 1
