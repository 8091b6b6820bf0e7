"""What any store must do. Inherit `StoreTests`, and give a `connect` fixture that opens it."""

from concurrent.futures import ThreadPoolExecutor

from eshkol_marking.record.actions import Action
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import Mark


def said(text):
    return Action(
        code="did_comment", actor="ab", question="ש", changes=[("ש", "comments", "0:a", text)]
    )


def mark(record, answer):
    with record.act("did_mark", question="q") as draft:
        draft.of("q").marks[answer] = Mark(score=1)


class StoreTests:
    def test_it_begins_empty(self, connect):
        assert list(connect().read()) == []

    def test_actions_come_back_whole_and_in_order(self, connect, monkeypatch):
        actions = [said(text) for text in ("one", 'שניים "2"\n\0', "\U0001f600" * 9000)]
        store = connect()
        assert store.append(actions[:2], 0)
        assert store.append(actions[2:], 2)
        monkeypatch.setattr("eshkol_marking.record.actions._now", lambda: "the next day")
        for reader in (store, connect()):
            assert [list(reader.read(since)) for since in (0, 1, 3)] == [actions, actions[1:], []]

    def test_a_writer_who_is_behind_changes_nothing(self, connect):
        one, other, first = connect(), connect(), said("first")
        assert not other.read()
        assert one.append([first], 0)
        assert not other.append([said("late"), said("later")], 0)
        assert not other.rewrite([said("late")], 0)
        assert list(other.read()) == list(connect().read()) == [first]

    def test_writers_lose_none_of_each_others_actions(self, connect):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda n: mark(Record(connect()), f"0:{n}"), range(20)))
        work = Record(connect()).read()
        assert (work.revision, len(work.of("q").marks)) == (20, 20)

    def test_an_erasure_reaches_those_who_had_read_it(self, connect):
        one, other = Record(connect()), Record(connect())
        mark(one, "0:erased")
        assert other.read().of("q").marks
        one.erase(lambda action: action.edited(changes=[]), "ab")
        mark(other, "0:later")
        assert list(other.read().of("q").marks) == ["0:later"]
        assert "erased" not in repr(connect().read())
