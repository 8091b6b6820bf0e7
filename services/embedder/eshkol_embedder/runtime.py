"""Runs the layers of a packed encoder in ONNX Runtime, whose kernels are a CPU's fastest."""

import os
from typing import Any

import torch
from torch import Tensor, nn

from eshkol_embedder import graph

# Its builds report their use to Microsoft, unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_FATAL_ONLY = 4  # other faults are raised
_SLOWER = ["SkipLayerNormFusion"]  # its kernel takes four times as long as the three that it joins


class Layers(nn.Module):
    """Stands in the network for all of its layers."""

    def __init__(self, layers: nn.ModuleList, heads: int, dense: graph.Dense) -> None:
        super().__init__()
        made, tokens = graph.Graph(), "tokens"
        with torch.inference_mode():
            while layers:  # each is freed before the next is copied
                tokens = graph.add_layer(made, tokens, layers.pop(0), heads, dense)
        model, weights = made.model(tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # it would keep a plan for each size of batch
        # A thread that spins takes its core from the clusterer, or from its own partner.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in weights.values()]
        options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER
        )

    def forward(self, tokens: Tensor, *_: Any, lengths: Any, **__: Any) -> Tensor:
        [output] = self._session.run(None, {"tokens": tokens.numpy(), "lengths": lengths})
        return torch.from_numpy(output)


def suits(network: Any) -> bool:
    config = network.config
    activation: str = getattr(config, "hidden_act", None) or config.activation
    return activation == "gelu"


def take_over(network: Any, dense: graph.Dense) -> None:
    [layers] = (part for part in network.modules() if isinstance(part, nn.ModuleList))
    layers.append(Layers(layers, network.config.num_attention_heads, dense))
