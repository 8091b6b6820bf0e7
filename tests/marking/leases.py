"""What any `Leases` must do. Inherit it, and give a `leases` fixture."""

from concurrent.futures import ThreadPoolExecutor


class LeasesContract:
    def test_a_key_has_one_holder_who_can_renew_it(self, leases):
        assert [leases.take("k", who, 60) for who in "aba"] == [True, False, True]
        assert leases.held() == {"k": "a"}

    def test_a_person_holds_one_key(self, leases):
        assert leases.take("k", "a", 60)
        assert leases.take("l", "a", 60)
        assert leases.take("m", "b", 60)
        leases.release("b")
        assert leases.held() == {"l": "a"}

    def test_one_that_has_run_out_is_free(self, leases):
        assert leases.take("k", "a", -1)
        assert leases.held() == {}
        assert leases.take("k", "b", 60)
        assert not leases.take("k", "a", 60)

    def test_of_several_who_ask_at_once_one_gets_it(self, leases):
        with ThreadPoolExecutor(8) as threads:
            for key in "klmno":
                people = [f"{key}{number}" for number in range(8)]
                assert sum(threads.map(leases.take, [key] * 8, people, [60] * 8)) == 1
