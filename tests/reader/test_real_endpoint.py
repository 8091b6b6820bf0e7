"""The protocol, against real servers. The model cannot judge, so only the form is tested."""

import shutil
from dataclasses import replace

import pytest

from eshkol.errors import NotReadyError
from eshkol_marking.session.own_reader import OwnReader
from reader.llama import KEY, convert, llama_server, ollama_server
from reader.running import RUBRIC, reader_for

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    convert(folder / "model.gguf")
    yield folder / "model.gguf"
    shutil.rmtree(folder)


def test_reading_with_llama_cpp(weights):
    texts = ["The axis is tilted."]
    long = replace(RUBRIC, text="Longer than the model's context. " * 1000)
    with llama_server(weights) as llama:
        with reader_for(llama) as keyless, pytest.raises(NotReadyError, match="refused the key"):
            keyless.read(*texts)
        with reader_for(llama, env={"ESHKOL_READER_KEY": KEY}) as reader:
            read = reader.read(*texts, guide=RUBRIC)
            assert reader.read(*texts, guide=long).failures == {0: "rejected"}
        assert OwnReader().models(llama.url, KEY) == [weights.name]
    assert [item.name for item in read.opinions[0].items] == list(RUBRIC.rubric)
    assert read.usage.input_tokens > 300
    assert read.usage.output_tokens > 20


def test_ollama_gives_no_opinion_by_a_guide_that_it_cut(weights):
    # Only 640 characters, but with the instructions more tokens than the context holds.
    hebrew = replace(RUBRIC, text="נטיית הציר קובעת את עונות השנה. " * 20)
    with ollama_server(weights, 900) as ollama, reader_for(ollama) as reader:
        assert OwnReader().models(ollama.url, "any") == ["small:latest"]
        assert reader.read("The axis is tilted.", guide=RUBRIC).opinions
        assert reader.read("The axis is tilted.", guide=hebrew).failures == {0: "too_long"}
    assert "truncating input prompt" in weights.with_name("ollama.log").read_text()
