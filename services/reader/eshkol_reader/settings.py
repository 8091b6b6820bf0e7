"""The reader's flags. The endpoint's key is no flag, since other users can see a command line."""

from pathlib import Path

from pydantic import Field, field_validator

from eshkol_common.endpoint import KEY_VARIABLE, base_url
from eshkol_serving.settings import ServerSettings


class ReaderSettings(ServerSettings):
    """Serve a language model's opinions. Each flag is also a variable, as ESHKOL_READER_URL."""

    listen: str = Field("127.0.0.1:50053", description="HOST:PORT or unix:PATH")
    max_calls: int = Field(32, ge=1, description="calls in progress at once; more are refused")
    reader_url: str = Field(
        description="where answers go: an OpenAI-compatible URL, as http://127.0.0.1:8080/v1"
    )
    reader_model: str = Field(min_length=1, description="the endpoint's name for the model")
    reader_key_file: Path | None = Field(
        None, description=f"holds the endpoint's key, unless {KEY_VARIABLE} does"
    )
    reader_concurrency: int = Field(8, ge=1, le=256, description="most answers read at once")
    reader_timeout: float = Field(240, gt=0, description="seconds an answer, retries included")
    reader_max_tokens: int = Field(4096, ge=1, description="for one reply, thinking included")
    cache_mb: int = Field(64, ge=0, description="memory for opinions already paid for; 0 is off")

    @field_validator("reader_url")
    @classmethod
    def _is_plain_url(cls, value: str) -> str:
        return base_url(value)
