"""Runs an encoder on texts laid end to end, so that its dense layers see no padding.

Only attention must keep texts apart. It gathers them into a few blocks of similar length.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface

Ids = Sequence[NDArray[np.int32]]

ATTENTION = "eshkol_packed"
# Encoders whose only use of position is a table of absolute positions.
PACKABLE = frozenset({"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"})
# How much longer than its shortest text an attention block's longest may be. A GPU wants few
# blocks. A CPU does best with no padding at all.
BLOCK_RATIOS = {"cuda": 1.5, "cpu": 1.0}
_PADDING = 1.2  # the same, for the runs of an encoder that cannot be packed


@dataclass(frozen=True)
class _Block:
    rows: Tensor  # (texts, width) where each slot's token lies; padding repeats a token
    real: Tensor | None  # (texts, 1, 1, width) which slots are tokens; None if all are
    kept: Tensor  # the flat slots that are tokens


def _runs(lengths: Sequence[int], ratio: float) -> Iterator[slice]:
    """Cut ascending lengths into runs within which the longest is at most `ratio` the shortest."""
    start = 0
    for end in range(1, len(lengths) + 1):
        if end == len(lengths) or lengths[end] > ratio * lengths[start]:
            yield slice(start, end)
            start = end


def _blocks(lengths: NDArray[np.int64], device: torch.device) -> list[_Block]:
    starts = lengths.cumsum() - lengths
    blocks = []
    for run in _runs(lengths.tolist(), BLOCK_RATIOS[device.type]):
        slots = np.arange(lengths[run].max())
        real = slots < lengths[run, None]
        blocks.append(
            _Block(
                torch.from_numpy(starts[run, None] + slots * real).to(device),
                None if real.all() else torch.from_numpy(real[:, None, None]).to(device),
                torch.from_numpy(np.flatnonzero(real)).to(device),
            )
        )
    return blocks


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any
) -> tuple[Tensor, None]:
    """Takes (1, heads, tokens, size) from transformers, and gives (1, tokens, heads, size)."""
    flat = [part[0].transpose(0, 1) for part in (query, key, value)]
    outputs = []
    start = 0
    for block in options["blocks"]:
        end = start + len(block.kept)
        if block.real is None:  # a view will do
            parts = [part[start:end] for part in flat]
        else:
            parts = [part.index_select(0, block.rows.flatten()) for part in flat]
        q, k, v = (torch.unflatten(part, 0, block.rows.shape).transpose(1, 2) for part in parts)
        output = torch.nn.functional.scaled_dot_product_attention(
            q, k, v, attn_mask=block.real, scale=options.get("scaling")
        )
        output = output.transpose(1, 2).flatten(0, 1)
        outputs.append(output if block.real is None else output.index_select(0, block.kept))
        start = end
    return (outputs[0] if len(outputs) == 1 else torch.cat(outputs))[None], None


AttentionInterface.register(ATTENTION, _attend)


def run_packed(network: Any, texts: Ids, first_position: int) -> Tensor:
    """Token vectors (tokens, d) for texts in ascending order of length."""
    lengths = np.array([len(ids) for ids in texts], dtype=np.int64)
    ids = torch.from_numpy(np.concatenate(texts)).to(network.device, torch.long)[None]
    positions = np.concatenate([np.arange(length) for length in lengths]) + first_position
    output = network(
        input_ids=ids,
        position_ids=torch.from_numpy(positions).to(network.device)[None],
        token_type_ids=torch.zeros_like(ids),
        lengths=lengths,
        blocks=_blocks(lengths, network.device),
    )
    tokens: Tensor = output.last_hidden_state[0]
    return tokens


def run_padded(network: Any, texts: Ids) -> Tensor:
    """The same for any encoder, in runs of similar length."""
    outputs = []
    for run in _runs([len(ids) for ids in texts], _PADDING):
        rows = [torch.from_numpy(ids).long() for ids in texts[run]]
        padding = getattr(network.config, "pad_token_id", None) or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, padding).to(network.device)
        real = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        real = real.to(network.device)
        outputs.append(network(input_ids=ids, attention_mask=real.long()).last_hidden_state[real])
    return torch.cat(outputs)
