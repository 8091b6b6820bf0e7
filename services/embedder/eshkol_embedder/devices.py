"""Chooses the device and the arithmetic, from what is asked for and what really works here."""

import logging
import re
import warnings

import torch

from eshkol_common.errors import InputError

# NVIDIA's least driver for each major version of CUDA.
_DRIVERS = {"11": 450, "12": 525, "13": 580}
# Only torch's own CUDA allocator has an exception type for this. The runtime, cuBLAS and cuDNN
# allocate for themselves, as does the CPU, whose words differ by system. All of these can pass.
_NO_MEMORY = re.compile(
    "out of memory|ALLOC(ATION)?_FAILED|cublasCreate|allocate memory|not enough memory|bad.alloc"
)
_log = logging.getLogger("eshkol")


def choose(device: str, precision: str) -> tuple[str, str]:
    if precision == "int8" and device == "cuda":
        raise InputError("--precision int8 is for CPUs; on CUDA use fp16", "int8_on_cuda")
    if device == "cuda" or (device == "auto" and precision != "int8"):
        fault = _cuda_fault()
        if fault and device == "cuda":
            raise InputError(f"--device is cuda, but {fault}", fault.code, **fault.fields)
        if fault and fault.code != "no_cuda":
            _log.warning("using the CPU, since %s", fault)
        device = "cpu" if fault else "cuda"
    if device == "cuda":
        # On an H100 torch prefers cuDNN's attention, which compiles afresh for each new length.
        torch.backends.cuda.enable_cudnn_sdp(False)
        return device, "fp16" if precision == "auto" else precision
    return "cpu", "fp32" if precision == "auto" else precision


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(_NO_MEMORY.search(str(error)))


def _cuda_fault() -> InputError | None:
    """torch tells of an old driver only in a warning, and of an old card only when it is used."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            if torch.cuda.is_available():
                square = torch.ones(2, 2, device="cuda")
                (square @ square).sum().item()
                return None
            if not heard:  # as also when the driver's library is missing
                return InputError(f"torch finds no CUDA device. {_needs()}", "no_cuda")
            cause = str(heard[0].message)
        except (RuntimeError, AssertionError) as error:
            if is_out_of_memory(error):
                return InputError("other programs hold all of the GPU's memory", "cuda_full")
            cause = str(error)
    cause = cause.strip().partition("\n")[0].partition(" Please")[0]
    return InputError(f"the GPU cannot be used ({cause}). {_needs()}", "cuda_unusable", cause=cause)


def _needs() -> str:
    if not (cuda := torch.version.cuda):
        return "This torch is built without CUDA"
    driver = _DRIVERS.get(cuda.partition(".")[0])
    needs = f"NVIDIA driver {driver} or later" if driver else "a driver for that version"
    return f"This torch is built for CUDA {cuda}, which needs {needs}, and a card that it supports"
