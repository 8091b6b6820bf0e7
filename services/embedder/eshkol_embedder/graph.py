"""A BERT-like encoder's layers as one ONNX graph, over texts laid end to end."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

_FUSED = "com.microsoft"
_OWN = {"BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}


class Graph:
    """Values are named by strings. A tensor among a node's inputs becomes a weight."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: dict[str, NDArray[Any]] = {}
        self._names = map("v{}".format, count())

    def add(self, operator: str, *inputs: str | Tensor, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._weight(value) for value in inputs]
        domain, output = _FUSED if operator in _OWN else "", next(self._names)
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _weight(self, value: Tensor) -> str:
        self.weights[name := next(self._names)] = value.detach().contiguous().numpy()
        return name

    def model(self, output: str) -> tuple[bytes, dict[str, NDArray[Any]]]:
        """And the large weights, which stay outside, since a message holds only 2 GB."""
        large = {name: value for name, value in self.weights.items() if value.ndim > 1}
        weights = [
            _outside(name, value) if name in large else numpy_helper.from_array(value, name)
            for name, value in self.weights.items()
        ]
        inputs = [_value("tokens"), _value("lengths", TensorProto.INT64)]
        graph = helper.make_graph(self.nodes, "layers", inputs, [_value(output)], weights)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        return model.SerializeToString(), large


# Adds the product of a value with some dense layers, side by side. Gives it and their bias.
Dense = Callable[[Graph, str, Sequence[nn.Linear]], tuple[str, Tensor]]


def exact(graph: Graph, value: str, layers: Sequence[nn.Linear]) -> tuple[str, Tensor]:
    weight = torch.cat([layer.weight.T for layer in layers], dim=1)
    return graph.add("MatMul", value, weight), torch.cat([layer.bias for layer in layers])


def add_layer(graph: Graph, tokens: str, layer: nn.Module, heads: int, dense: Dense) -> str:
    """`tokens` is (1, tokens, d). Each family names a layer's parts its own way, in one order."""
    *asking, mixing, widening, narrowing = (m for m in layer.modules() if isinstance(m, nn.Linear))
    first, second = (part for part in layer.modules() if isinstance(part, nn.LayerNorm))

    def joined(before: str, norm: nn.LayerNorm, value: str, bias: Tensor) -> str:
        total = graph.add("Add", graph.add("Add", value, bias), before)
        return graph.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    attended = _attend(graph, graph.add("Add", *dense(graph, tokens, asking)), heads)
    tokens = joined(tokens, first, *dense(graph, attended, [mixing]))
    wide = graph.add("BiasGelu", *dense(graph, tokens, [widening]))
    return joined(tokens, second, *dense(graph, wide, [narrowing]))


def _attend(graph: Graph, packed: str, heads: int) -> str:
    """Text by text, with no padding, so that none owes even a rounding to its batch-mates."""
    parts = ["query", "key", "value"]
    nodes = [
        helper.make_node("Split", ["text"], parts, axis=2, num_outputs=3),
        helper.make_node("MultiHeadAttention", parts, ["attended"], domain=_FUSED, num_heads=heads),
    ]
    body = helper.make_graph(nodes, "attention", [_value("text")], [_value("attended")])
    texts = graph.add("SplitToSequence", packed, "lengths", axis=1)
    return graph.add("ConcatFromSequence", graph.add("SequenceMap", texts, body=body), axis=1)


def _value(name: str, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, None)


def _outside(name: str, value: NDArray[np.generic]) -> TensorProto:
    return TensorProto(
        name=name,
        dims=value.shape,
        data_type=helper.np_dtype_to_tensor_dtype(value.dtype),
        data_location=TensorProto.EXTERNAL,
        external_data=[onnx.StringStringEntryProto(key="location", value=name)],
    )
