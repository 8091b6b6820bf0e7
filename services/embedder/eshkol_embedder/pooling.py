"""From a text's token vectors to one vector, as a sentence-transformers checkpoint prescribes."""

from collections.abc import Callable, Sequence

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from eshkol_common.errors import ModelError
from eshkol_embedder.checkpoint import Checkpoint


def _reduce(tokens: Tensor, lengths: Tensor, how: str) -> Tensor:
    return torch.segment_reduce(tokens, how, lengths=lengths)


def _weighted_mean(tokens: Tensor, lengths: Tensor) -> Tensor:
    starts = (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
    weights = (torch.arange(len(tokens), device=tokens.device) - starts + 1.0)[:, None]
    return _reduce(tokens * weights, lengths, "sum") / _reduce(weights, lengths, "sum")


# Each takes the texts' tokens end to end (t, d) and their lengths (n,). The first name is that of
# older checkpoints' flags, in the order in which several modes are joined.
_MODES: dict[tuple[str, str], Callable[[Tensor, Tensor], Tensor]] = {
    ("cls_token", "cls"): lambda t, n: t[n.cumsum(0) - n],
    ("max_tokens", "max"): lambda t, n: _reduce(t, n, "max"),
    ("mean_tokens", "mean"): lambda t, n: _reduce(t, n, "mean"),
    ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens"): (
        lambda t, n: _reduce(t, n, "sum") / n[:, None].sqrt()
    ),
    ("weightedmean_tokens", "weightedmean"): _weighted_mean,
    ("lasttoken", "lasttoken"): lambda t, n: t[n.cumsum(0) - 1],
}
_BY_NAME = {name: pool for (_, name), pool in _MODES.items()}


class _Normalise(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return torch.div(vectors, vectors.norm(dim=1, keepdim=True))


class Pooling(nn.Module):
    """Masked mean pooling, unless the checkpoint says otherwise; always to unit length."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self._modes: Sequence[str] = ["mean"]
        self._after = nn.Sequential()
        for module in checkpoint.settings("modules.json"):
            kind, path = module["type"].rpartition(".")[2], module["path"]
            if kind == "Pooling":
                self._modes = _modes(checkpoint, path)
            elif kind == "Dense":
                self._after.extend(_dense(checkpoint, path))
            elif kind == "Normalize":
                self._after.append(_Normalise())
            elif kind != "Transformer":
                raise ModelError(f"its {kind} module is not supported")
        self._after.append(_Normalise())

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        pooled = [_BY_NAME[mode](tokens.float(), lengths) for mode in self._modes]
        vectors: Tensor = self._after(torch.cat(pooled, dim=1))
        return vectors


def _modes(checkpoint: Checkpoint, path: str) -> list[str]:
    config = checkpoint.settings(f"{path}/config.json")
    named = config.get("pooling_mode")
    modes = [named] if isinstance(named, str) else named
    modes = modes or [name for flag, name in _MODES if config.get(f"pooling_mode_{flag}")]
    if not modes or set(modes) - set(_BY_NAME) or not config.get("include_prompt", True):
        raise ModelError(f"the pooling in {path}/config.json is missing or not supported")
    return list(modes)


def _dense(checkpoint: Checkpoint, path: str) -> list[nn.Module]:
    config = checkpoint.settings(f"{path}/config.json")
    layer = nn.Linear(config["in_features"], config["out_features"], config["bias"])
    if file := checkpoint.file(f"{path}/model.safetensors"):
        weights = load_file(file)
    elif file := checkpoint.file(f"{path}/pytorch_model.bin"):
        weights = torch.load(file, map_location="cpu", weights_only=True)
    else:
        raise ModelError(f"{path} has no weights")
    layer.load_state_dict({key.removeprefix("linear."): value for key, value in weights.items()})
    activation = config["activation_function"].rpartition(".")[2]
    if activation not in ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid"):
        raise ModelError(f"its {activation} activation is not supported")
    return [layer, getattr(nn, activation)()]
