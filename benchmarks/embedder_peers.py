"""The fastest ways to embed on a CPU without Eshkol: ONNX Runtime and OpenVINO, in this process.

Each runs the model as torch exports it, on batches of 8 that are sorted by length, with mean
pooling. OpenVINO is installed apart.
"""
# ruff: noqa: E402

import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

# Neither may report its use to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None

import onnxruntime
import openvino
from onnxruntime.quantization import quantize_dynamic

BATCH = 8
INPUTS = ["input_ids", "attention_mask"]
Embed = Callable[[list[str]], np.ndarray]


class Tokens(torch.nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.network = AutoModel.from_pretrained(model, attn_implementation="eager").eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=ids, attention_mask=mask).last_hidden_state


def peers(model: str, folder: Path) -> dict[str, Embed]:
    """`folder` keeps the exported models, for a later run on the same model."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    exact, small = (folder / f"{Path(model).name}.{kind}.onnx" for kind in ("fp32", "int8"))
    if not small.exists():
        folder.mkdir(exist_ok=True)
        sample = tokenizer(["a", "a b c"], padding=True, return_tensors="pt")
        axes = {name: {0: "texts", 1: "tokens"} for name in INPUTS}
        arguments = tuple(sample[name] for name in INPUTS)
        settings = {"input_names": INPUTS, "dynamic_axes": axes, "dynamo": False}
        torch.onnx.export(Tokens(model).eval(), arguments, exact, **settings)
        quantize_dynamic(exact, small, per_channel=True, reduce_range=True)

    def embedding(run: Callable[[dict[str, np.ndarray]], np.ndarray]) -> Embed:
        def embed(texts: list[str]) -> np.ndarray:
            ids = tokenizer(texts, truncation=True)["input_ids"]
            order, sums = np.argsort([len(own) for own in ids]), []
            for start in range(0, len(texts), BATCH):
                rows = [ids[place] for place in order[start : start + BATCH]]
                batch = tokenizer.pad({"input_ids": rows}, return_tensors="np")
                tokens = run({name: batch[name] for name in INPUTS})
                sums.append(np.einsum("btd,bt->bd", tokens, batch["attention_mask"].astype("f")))
            found = np.vstack(sums)[np.argsort(order)]
            return found / np.linalg.norm(found, axis=1, keepdims=True)

        return embed

    def in_runtime(path: Path) -> Embed:
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        return embedding(lambda batch: session.run(None, batch)[0])

    compiled = openvino.compile_model(str(exact), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return {
        "ONNX Runtime": in_runtime(exact),
        "OpenVINO": embedding(lambda batch: compiled(batch)[0]),
        "ONNX Runtime's int8": in_runtime(small),
    }
