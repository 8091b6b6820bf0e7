"""Faults of GPUs and of memory, each as its library would report it."""

import warnings

import pytest
import torch

from eshkol_common.errors import BusyError, InputError
from eshkol_embedder import devices, packing
from eshkol_embedder.batcher import Batcher


def old_driver():
    warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old", stacklevel=1)
    return False


def old_card(*_, **__):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore")


@pytest.mark.parametrize(
    ("is_available", "cause"), [(old_driver, "too old"), (lambda: 1, "kernel")]
)
def test_an_unusable_card_names_the_driver_or_leaves_the_cpu(
    is_available, cause, monkeypatch, caplog
):
    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    monkeypatch.setattr(torch, "ones", old_card)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(InputError, match=f"{cause}.*driver 580 or later"):
        devices.choose("cuda", "auto")
    assert devices.choose("auto", "auto") == ("cpu", "fp32")
    assert "driver 580" in caplog.text


def test_no_card_is_no_cause_for_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert devices.choose("auto", "auto") == ("cpu", "fp32")
    assert not caplog.text


def test_a_missing_driver_looks_like_no_card_so_the_driver_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", "12.8")
    with pytest.raises(InputError, match="driver 525 or later"):
        devices.choose("cuda", "auto")


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB"),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(h)`"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes."),
        RuntimeError("DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes."),
        Exception("[ONNXRuntimeError] : 1 : FAIL : Failed to allocate memory for requested buffer"),
    ],
)
def test_the_model_works_again_when_memory_returns(encoder, monkeypatch, error):
    def fail(*_):
        raise error

    batcher, [tokens] = Batcher(encoder.encode, 100, 100), encoder.tokenizer(["חמצן"])
    with monkeypatch.context() as spell:
        spell.setattr(packing, "run_packed", fail)
        for _ in range(20):
            with pytest.raises(BusyError, match="out of memory"):
                batcher.submit({"a": tokens.windows[0]}).result()
    vectors = batcher.submit({"a": tokens.windows[0]}).result()
    assert (vectors["a"] == encoder.encode(tokens.windows)[0]).all()


def test_on_cuda_attention_is_not_left_to_cudnn(monkeypatch):
    monkeypatch.setattr(devices, "_cuda_fault", lambda: None)
    torch.backends.cuda.enable_cudnn_sdp(True)
    assert devices.choose("auto", "auto") == ("cuda", "fp16")
    assert not torch.backends.cuda.cudnn_sdp_enabled()
