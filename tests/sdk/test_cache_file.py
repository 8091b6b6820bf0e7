import random

from eshkol._cache_file import CacheFile

ENTRIES = {bytes([number]): bytes([number]) * 700 for number in range(30)}


def test_the_file_is_bounded_and_keeps_the_newest(tmp_path):
    cache = CacheFile(tmp_path / "cache", 10_000)
    cache.put(ENTRIES)
    assert cache.get(ENTRIES) == dict(list(ENTRIES.items())[-10:])


def test_the_file_is_private_and_outlives_its_process(tmp_path):
    path = tmp_path / "new" / "cache"
    CacheFile(path, 1 << 20).put(ENTRIES)
    assert CacheFile(path, 1 << 20).get(ENTRIES) == ENTRIES
    assert path.stat().st_mode & 0o077 == 0


def test_whatever_is_damaged_no_entry_is_wrong_and_the_file_heals(tmp_path):
    CacheFile(tmp_path / "sound", 1 << 20).put(ENTRIES)
    sound, chance = (tmp_path / "sound").read_bytes(), random.Random(0)
    damaged = [b"not a database" * 99, sound[:5000], sound[:100] + bytes(len(sound) - 100)]
    for place in [*range(16, 110), *(chance.randrange(len(sound)) for _ in range(60))]:
        damaged.append(sound[:place] + bytes([sound[place] ^ 0x55]) + sound[place + 1 :])
    damaged += [sound.replace(b"entry", b"\xffntry"), sound.replace(b"\7" * 9, b"\6" * 9)]
    for number, content in enumerate(damaged):
        (tmp_path / "cache").write_bytes(content)
        cache = CacheFile(tmp_path / "cache", 1 << 20)
        assert cache.get(ENTRIES).items() <= ENTRIES.items()
        cache.put(ENTRIES)
        assert cache.get(ENTRIES) == ENTRIES, number


def test_a_file_that_cannot_be_made_only_costs_speed(tmp_path):
    (tmp_path / "file").touch()
    cache = CacheFile(tmp_path / "file" / "cache", 1 << 20)
    cache.put(ENTRIES)
    assert cache.get(ENTRIES) == {}
