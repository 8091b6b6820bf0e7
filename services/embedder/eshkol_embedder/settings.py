"""The embedder's flags."""

from typing import Literal

from pydantic import Field

from eshkol_serving.settings import ServerSettings


class EmbedderSettings(ServerSettings):
    """Serve embeddings. Each flag is also a variable: --max-calls is ESHKOL_MAX_CALLS."""

    listen: str = Field("127.0.0.1:50051", description="HOST:PORT or unix:PATH")
    max_calls: int = Field(256, ge=1, description="calls in progress at once; more are refused")
    model: str = Field("alephbert", description="alephbert, multilingual, a hub name or a folder")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto is CUDA if present")
    precision: Literal["auto", "fp32", "fp16", "bf16", "int8"] = Field(
        "auto", description="auto is fp16 on CUDA and fp32 on a CPU; bf16 and int8 are for CPUs"
    )
    batch_tokens: int | None = Field(
        None, ge=1, description="tokens a batch: 1,024 on a CPU, 32,768 on CUDA; 1 is no batching"
    )
    max_queue_texts: int = Field(30_000, ge=1, description="texts that may wait; more are refused")
    cache_mb: int = Field(256, ge=0, description="memory for vectors seen before; 0 is off")
