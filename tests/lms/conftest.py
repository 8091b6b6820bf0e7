import pytest

from eshkol_marking.lms import access
from lms.canvas import Canvas
from lms.moodle import Moodle
from lms.stand_in import TOKEN
from lms.teacher import Teacher


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(access, "_settings_file", lambda: tmp_path / "settings" / "lms.json")
    monkeypatch.setenv(access.TOKEN_VARIABLE, TOKEN)


@pytest.fixture
def canvas():
    with Canvas() as served:
        served.ask(501, "Why are there seasons?", 5)
        for user, text in enumerate(
            ("The axis is tilted.", "x&lt;5, 10<sup>2</sup>", "הציר נטוי"), 1
        ):
            served.take(user, {501: f"<p>{text}</p>"})
            served.hand_in(user, f"<p>{text}</p>")
        yield served


@pytest.fixture
def moodle():
    with Moodle() as served:
        for user, text in enumerate(
            ("The axis is tilted.", "x&lt;5, 10<sup>2</sup>", "הציר נטוי"), 1
        ):
            served.take(user, (501, f"<p>{text}</p>"))
            served.hand_in(user, f"<p>{text}</p>")
        yield served


@pytest.fixture
def teacher(tmp_path, client):
    return lambda url: Teacher(url, tmp_path, client)
