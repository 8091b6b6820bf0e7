"""A loaded model: token ids in, unit vectors out. The same code serves CPU and CUDA."""

import logging

import numpy as np
import torch
from numpy.typing import NDArray

from eshkol_common.errors import ModelError
from eshkol_common.models import ALIASES
from eshkol_embedder import checkpoint, devices, graph, packing, quantisation, runtime
from eshkol_embedder.pooling import Pooling
from eshkol_embedder.tokens import Tokenizer

_HALVES = {"fp16": torch.float16, "bf16": torch.bfloat16}
_PROBES = ["", "Oxygen reaches the cells.", "חמצן מגיע אל התאים, ושם הוא משמש להפקת אנרגיה. " * 3]
_LEAST_COSINE = 0.5  # rounding stays far above this, and overflow does not
_log = logging.getLogger("eshkol")


class Encoder:
    def __init__(self, model: str, device: str = "auto", precision: str = "auto") -> None:
        self.device, self.precision = devices.choose(device, precision)
        try:
            self._load(model)
        except Exception as error:  # transformers, the hub and torch share no base class
            cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            others = ", ".join(name for name in ALIASES if name != model)
            message = f"cannot load the model {ALIASES.get(model, model)}: {cause}. "
            message += f"Alternatives for --model: {others}, another hub name, or a folder."
            raise ModelError(message, "model_not_loaded", model=model, cause=cause) from error

    def _load(self, model: str) -> None:
        loaded = checkpoint.load(model)
        self.name, self.revision = loaded.name, loaded.revision
        self.tokenizer = Tokenizer(loaded)
        self._first_position = loaded.first_position
        self._network = loaded.network.to(self.device)
        self._pooling = Pooling(loaded).to(self.device)
        self.packed = self.uses_runtime = False
        probes = [tokens.windows[0] for tokens in self.tokenizer(_PROBES)]
        reference = self.encode(probes)
        self.dimension = int(reference.shape[1])
        if self._network.config.model_type in packing.PACKABLE:
            self._try_packing(probes, reference)
        if self.precision in _HALVES:
            self._network.to(_HALVES[self.precision])
        elif self.device == "cpu" and self.packed and runtime.suits(self._network):
            runtime.take_over(self._network, self._dense())
            self.uses_runtime = True
        elif self.precision == "int8":
            _log.warning("using fp32, since int8 is only for models that are built as BERT is")
            self.precision = "fp32"
        cosines = (self.encode(probes) * reference).sum(axis=1)  # and warms up the final arithmetic
        if not cosines.min() > (0.9999 if self.precision == "fp32" else _LEAST_COSINE):
            raise ModelError(f"its vectors go wrong in {self.precision}")

    def _dense(self) -> graph.Dense:
        if self.precision == "fp32":
            return graph.exact
        sample = [t.windows[0] for t in self.tokenizer(quantisation.CALIBRATION_TEXTS)]
        return quantisation.calibrated(self._network, lambda: self.encode(sample))

    def _try_packing(self, probes: packing.Ids, reference: NDArray[np.float32]) -> None:
        """Packing leans on the insides of transformers, so keep it only if it changes nothing."""
        usual = self._network.config._attn_implementation
        self._network.set_attn_implementation(packing.ATTENTION)
        self.packed = True
        try:
            self.packed = bool(np.allclose(self.encode(probes), reference, atol=1e-4))
        except (KeyError, TypeError, ValueError, RuntimeError):
            self.packed = False
        if not self.packed:
            self._network.set_attn_implementation(usual)

    def working_bytes(self, batch_tokens: int) -> int:
        """The most of the host's memory that a batch takes."""
        if self.device == "cuda":
            return 0
        # A layer's widest values before and after their activation, and several narrow ones.
        width = 16 * self._network.config.hidden_size
        # Twice that, since the allocator keeps what it freed for batches of other sizes.
        return int(2 * 4 * width * max(batch_tokens, self.tokenizer.max_tokens))

    def encode(self, texts: packing.Ids) -> NDArray[np.float32]:
        """Vectors (n, d), in the order given. Raises MemoryError if the batch is too large."""
        order = np.argsort([len(ids) for ids in texts], kind="stable")
        ascending = [texts[index] for index in order]
        try:
            with torch.inference_mode():
                if self.packed:
                    tokens = packing.run_packed(self._network, ascending, self._first_position)
                else:
                    tokens = packing.run_padded(self._network, ascending)
                lengths = torch.tensor([len(ids) for ids in ascending], device=self.device)
                vectors: NDArray[np.float32] = self._pooling(tokens, lengths).cpu().numpy()
        except Exception as error:  # ONNX Runtime's errors have no other base
            if devices.is_out_of_memory(error):
                raise MemoryError from None
            raise
        return vectors[np.argsort(order)]
