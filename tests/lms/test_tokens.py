"""Where her token comes from, and where it may go."""

import keyring
import pytest
from keyring.errors import NoKeyringError

from eshkol_marking.lms.access import TOKEN_VARIABLE, OwnAccess
from eshkol_marking.lms.address import parse
from lms.stand_in import TOKEN
from marking.helpers import refused

OURS, OTHER = (parse(f"https://{name}.example/courses/1/quizzes/2") for name in ("ours", "other"))


def used(address, **options):
    access = OwnAccess(**options)
    access.name(address)
    access.worked(address)
    return access


def test_a_file_cannot_name_the_address():
    for _ in range(2):
        with refused("lms_unnamed"):
            OwnAccess().token(OTHER)
        with refused("lms_unnamed"):
            OwnAccess().give(OTHER, "typed", keep=False)
        used(OURS)
    assert OwnAccess().token(OURS) == TOKEN


def test_nor_choose_between_two_that_she_uses(monkeypatch):
    used(OURS)
    monkeypatch.setenv(TOKEN_VARIABLE, "renewed")
    assert OwnAccess().token(OURS) == "renewed"
    monkeypatch.setenv(TOKEN_VARIABLE, "the-others")
    used(OTHER)
    for token in ("the-others", "renewed"):
        monkeypatch.setenv(TOKEN_VARIABLE, token)
        with refused("lms_unnamed"):
            OwnAccess().token(OURS)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(tmp_path, encoding):
    (path := tmp_path / "token").write_text("from-a-file\r\n", encoding)
    assert used(OURS, token_file=path).token(OURS) == "from-a-file"
    assert "from-a-file" not in (tmp_path / "settings" / "lms.json").read_text()


def test_what_is_no_token(tmp_path, monkeypatch):
    with refused("lms_token_file"):
        used(OURS, token_file=tmp_path)
    for text, code in (("two\nlines", "lms_token_letters"), ("", "lms_no_token")):
        monkeypatch.setenv(TOKEN_VARIABLE, text)
        with refused(code):
            used(OURS)


def test_the_keyring_has_a_token_for_each_lms(monkeypatch):
    kept = {}
    monkeypatch.setattr(keyring, "set_password", lambda _, site, token: kept.update({site: token}))
    monkeypatch.setattr(keyring, "get_password", lambda _, site: kept[site])
    assert used(OURS, keep=True).notices(OURS) == []
    monkeypatch.delenv(TOKEN_VARIABLE)
    assert OwnAccess().token(OURS) == TOKEN
    with refused("lms_no_token"):
        used(OTHER)


def test_she_is_told_where_there_is_no_keyring(monkeypatch):
    def fail(*_):
        raise NoKeyringError

    monkeypatch.setattr(keyring, "set_password", fail)
    assert [notice.code for notice in used(OURS, keep=True).notices(OURS)] == ["lms_token_not_kept"]
