"""Runs the dense layers in 8-bit integers, on a CPU.

Each token is quantised by its own range, so no text's vector depends on another text. Channels
that are always large are first evened out (SmoothQuant: Xiao et al., 2023), going by fixed texts.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from eshkol_embedder.graph import Dense, Graph

# Without VNNI, pairs of products are summed in 16 bits, which 2 * 255 * 63 just fits.
_WEIGHT_LIMIT = 63
_GELU_ZERO = 48  # of 255: the room below 0
_CHANNELS = torch.tensor([2])

CALIBRATION_TEXTS = [
    "The plant needs light, water and CO2 to make sugar, so it grew less in the dark box.",
    "i think its because they didnt say how much vinegar (50 ml?) to put in each cup",
    'She feels proud of her brother. In paragraph 12 he says, "I will finish the race!"',
    "First you have to repeat the trial 3 times; then you can compare the averages.",
    "באנמיה יש פחות המוגלובין, ולכן מגיע פחות חמצן אל התאים ונוצרת פחות אנרגיה.",
    "לדעתי הסופר רצה להראות שהגיבורה השתנתה, כי בסוף הסיפור היא חוזרת הביתה",
    "Zuerst prüfe ich die Angaben und frage dann höflich nach, ob ich ein Foto machen darf.",
    "لأن الماء يتبخر عندما ترتفع درجة الحرارة",
    "因为地轴是倾斜的，所以有四季。",
    "x = -2.5, f(x) > 0",
    "no",
]


def calibrated(network: nn.Module, run: Callable[[], object]) -> Dense:
    """Dense layers in integers, fitted to what they are given when `run` runs the network."""
    seen: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen[layer] = inputs[0].flatten(0, -2)

    layers = [part for part in network.modules() if isinstance(part, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    run()
    for hook in hooks:
        hook.remove()
    return lambda graph, value, layers: _dense(graph, value, layers, seen.pop(layers[0]))


def _dense(
    graph: Graph, value: str, layers: Sequence[nn.Linear], sample: Tensor
) -> tuple[str, Tensor]:
    weight, mean = torch.cat([layer.weight for layer in layers]), sample.mean(dim=0)
    # What GELU gives is hardly ever below 0, and is left where it lies.
    is_after_gelu = weight.shape[1] > weight.shape[0]
    centre, zero = (0 * mean, _GELU_ZERO) if is_after_gelu else (mean, 128)
    spread = (sample - centre).abs().amax(dim=0)
    # The floor is for channels that happened to be quiet in the sample.
    spread = spread.clamp(min=float(spread.median()) + 1e-6)
    smoothing = (spread / weight.abs().amax(dim=0).clamp(min=1e-6)).sqrt()
    weight = weight * smoothing
    steps = weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_LIMIT
    whole = (weight / steps[:, None]).round().T
    # The bias makes up for what rounding the weights does to the usual token.
    bias = torch.cat([layer(mean) for layer in layers])
    bias -= ((mean - centre) / smoothing) @ whole * steps

    centred = value if is_after_gelu else graph.add("Sub", value, centre)
    even = graph.add("Mul", centred, 1 / smoothing)
    ends = (
        graph.add("Mul", graph.add(end, even, _CHANNELS), torch.tensor(1 / room))
        for end, room in (("ReduceMax", 255 - zero), ("ReduceMin", -zero))
    )
    step = graph.add("Max", *ends, torch.tensor(1e-12))
    one, zeros = torch.tensor(1.0), torch.tensor(zero, dtype=torch.uint8)
    scaled = graph.add("Mul", even, graph.add("Reciprocal", step))
    rounded = graph.add("QuantizeLinear", scaled, one, zeros)
    product = graph.add("MatMulIntegerToFloat", rounded, whole.to(torch.int8), one, steps, zeros)
    return graph.add("Mul", product, step), bias
