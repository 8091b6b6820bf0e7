"""Opens files in this process, against the shared servers."""

from functools import cache

import numpy as np
import pytest

from eshkol.results import Embeddings
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.session import downloads
from eshkol_marking.session.connection import Connection
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from samples import ENGLISH, read_csv, write_csv


@pytest.fixture(scope="session")
def open_file(client):
    @cache
    def vectors(texts):
        found = client.embed(texts)
        return Embeddings(np.asarray(found.vectors), found.model, [])

    def opened(path, *, using=None, marks_file=None, options=None, **setup):
        source = read_class(path, options or ReadOptions())
        session = Session(source, downloads.store_for(source, marks_file), Setup(**setup))
        texts = {
            name: tuple(r.answer for r in rows) for name, rows in session.source.questions().items()
        }
        found = {name: vectors(own) for name, own in texts.items()}
        session.connect(Connection(using or client, found, has_reader=bool(using)))
        return session

    return opened


@pytest.fixture
def seasons(tmp_path):
    """The English example, with its 25 marks."""
    return write_csv(tmp_path / "class.csv", read_csv(ENGLISH))


@pytest.fixture
def small(tmp_path):
    """Answers 1 to 3 are equal, and the last two are blank."""
    texts = [
        "The axis is tilted, so sunlight is more direct in summer.",
        *["We are closer to the sun in summer."] * 3,
        "The axis is tilted.",
        "The sun is farther away in winter.",
        "The tilt changes the angle of the light.",
        "The Earth spins.",
        "",
        "",
    ]
    rows = [
        {"id": f"s{n}", "name": f"Pupil {chr(65 + n)}", "answer": t} for n, t in enumerate(texts)
    ]
    return write_csv(tmp_path / "small.csv", rows)
