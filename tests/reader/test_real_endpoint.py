"""The protocol, against llama.cpp. The model cannot judge, so only its replies' form is tested."""

import pytest

from eshkol.errors import NotReadyError
from reader.llama import KEY, llama_server
from reader.running import RUBRIC, reader_for

pytestmark = pytest.mark.system


def test_reading_with_llama_cpp(tmp_path):
    texts = ["The axis is tilted.", "longer than the model's context " * 1000]
    with llama_server(tmp_path) as llama:
        with reader_for(llama) as keyless, pytest.raises(NotReadyError, match="refused the key"):
            keyless.read(*texts)
        with reader_for(llama, env={"ESHKOL_READER_KEY": KEY}) as reader:
            read = reader.read(*texts, guide=RUBRIC)
    assert read.failures == {1: "rejected"}
    assert [item.name for item in read.opinions[0].items] == list(RUBRIC.rubric)
    assert read.usage.input_tokens > 300
    assert read.usage.output_tokens > 20
