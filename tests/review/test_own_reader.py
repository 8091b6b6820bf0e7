"""Setting a reader up on the page, where she runs the servers herself."""

import socket

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail
from playwright.sync_api import expect

from eshkol_marking.session import own_reader
from eshkol_marking.session.own_reader import OwnReader
from eshkol_marking.wording import Refusal
from reader.stub import Http, Stub
from review.running import InProcess
from samples import write_csv

KEY = "key-7be1d0"


class Keyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.kept = {}

    def get_password(self, service, name):
        return self.kept.get(name)

    def set_password(self, service, name, key):
        self.kept[name] = key

    def delete_password(self, service, name):
        del self.kept[name]


@pytest.fixture(autouse=True)
def ring(tmp_path, monkeypatch):
    monkeypatch.setattr(own_reader, "_settings_file", lambda: tmp_path / "own" / "reader.json")
    keyring.set_keyring(ring := Keyring())
    yield ring
    keyring.set_keyring(fail.Keyring())


def test_she_sees_three_answers_read_before_she_agrees(visit, tmp_path, ring, monkeypatch):
    monkeypatch.setenv("ESHKOL_READER_KEY", "meant-for-another")
    rows = [{"id": n, "answer": f"The axis is tilted by {n} degrees."} for n in range(20)]
    file = write_csv(tmp_path / "class.csv", rows)
    with Stub(KEY) as stub, InProcess(file, "--scale=0-2", "--model=multilingual") as review:
        stub.default = {"reason": "It names <b>the cause</b>."}
        page = visit(review.link)
        page.click("#set-up-reader")
        page.fill("#endpoint", stub.url)
        assert not stub.checks
        page.click("#list-models")
        expect(page.locator("dialog .notice")).to_contain_text("missing or wrong")
        page.fill("#endpoint-key", f" {KEY} ")
        page.click("#list-models")
        expect(page.locator("dialog .notice")).to_contain_text("a program on this computer")
        assert page.locator("#model option").all_text_contents() == ["other", stub.model]
        page.select_option("#model", stub.model)
        assert not stub.answers
        page.click("#try")
        expect(page.locator("#tried .opinion")).to_contain_text(["<b>the cause</b>"] * 3)
        expect(page.locator("#tried")).to_contain_text("about 3,800 tokens")
        assert len(stub.answers) == 3
        assert review.state()["questions"][0]["opinionCount"] == 0
        refused = review.call("reader/start", 409, again=False, reader="an earlier one")
        assert refused["code"] == "reader_replaced"
        page.click("#agree")
        expect(page.locator("#reading[data-running=false]")).to_contain_text("20 opinions")
        assert len(stub.answers) == 20
        assert "meant-for-another" not in repr(stub.requests + stub.checks)
        assert ring.kept == {stub.url: KEY}
        assert KEY not in str(review.call("reader/last")) + str(review.state())
    assert not [path for path in tmp_path.rglob("*.*") if KEY.encode() in path.read_bytes()]


@pytest.fixture
def own(monkeypatch):
    monkeypatch.setattr(own_reader.Client, "local_reader", lambda *_: None)
    return OwnReader()


def test_a_key_outlasts_a_restart_and_goes_only_to_its_own_address(own, ring):
    with Stub(KEY) as stub, Stub() as other:
        own.start(stub.url, stub.model, KEY)
        assert own.remember(stub.url, stub.model, True).code == "key_in_keyring"
        restarted = OwnReader()
        assert (restarted.last().url, restarted.last().model) == (stub.url, stub.model)
        assert stub.model in restarted.models(f"{stub.url}/", "")
        restarted.models(other.url, "")
        assert KEY not in repr(other.checks)
        assert own.remember(stub.url, stub.model, False).code == "key_in_memory"
        assert ring.kept == {}


def test_with_no_keyring_the_key_stays_in_memory(own):
    keyring.set_keyring(fail.Keyring())
    with Stub(KEY) as stub:
        own.start(stub.url, stub.model, KEY)
        assert own.remember(stub.url, stub.model, True).code == "key_in_memory"
        assert own.models(stub.url, "")
        assert not OwnReader().has_key(stub.url)


def test_each_slip_is_named(own):
    def code(url, key=""):
        with pytest.raises(Refusal) as caught:
            own.models(url, key)
        assert KEY not in str(caught.value)
        return caught.value.code

    with Stub() as stub, Stub() as other, socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert code(f"http://127.0.0.1:{silent.getsockname()[1]}/v1") == "endpoint_silent"
        assert code(stub.url.removesuffix("/v1")) == "endpoint_no_list"
        assert code(stub.url.removeprefix("http://")) == "endpoint_address"
        assert code(f"{stub.url}?key={KEY}") == "endpoint_address"
        assert code(stub.url, "מפתח") == "endpoint_key_letters"
        stub.list_models = lambda _: Http(body={"data": None})
        assert code(stub.url) == "endpoint_empty"
        stub.list_models = lambda _: Http(307, headers={"location": f"{other.url}/models"})
        assert (code(stub.url), other.checks) == ("endpoint_no_list", [])
