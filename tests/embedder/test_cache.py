from contextvars import copy_context

from eshkol_embedder.cache import MemoryCache
from eshkol_serving.auth import tenant

ENTRIES = {bytes([number]): bytes([number]) * 700 for number in range(30)}


def test_a_cache_is_bounded_keeps_the_newest_and_is_one_tenants():
    cache = MemoryCache(10_000)
    cache.put(ENTRIES)
    assert cache.get(ENTRIES) == dict(list(ENTRIES.items())[-10:])
    other = copy_context()
    other.run(tenant.set, "another")
    assert other.run(cache.get, ENTRIES) == {}


def test_a_cache_of_no_size_keeps_nothing():
    cache = MemoryCache(0)
    cache.put(ENTRIES)
    assert cache.get(ENTRIES) == {}
