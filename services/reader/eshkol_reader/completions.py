"""A chat endpoint's reply, in each of the forms that endpoints give it."""

from pydantic import BaseModel, Field

from eshkol_reader.replies import Unread


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None  # Gemini leaves it out when it declines
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0, lt=1 << 22)
    completion_tokens: int | None = Field(None, ge=0, lt=1 << 22)


class Completion(BaseModel):
    """The library hands over whatever came back, so the parts that are used are checked here."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @property
    def input_tokens(self) -> int:
        return (self.usage and self.usage.prompt_tokens) or 0

    @property
    def output_tokens(self) -> int:
        return (self.usage and self.usage.completion_tokens) or 0

    @property
    def is_cut_off(self) -> bool:
        return self.choices[0].finish_reason == "length"

    def text(self) -> str:
        choice = self.choices[0]
        message = choice.message or _Message()
        if message.refusal or (choice.finish_reason or "").startswith("content_filter"):
            raise Unread("refused")
        if self.is_cut_off:
            raise Unread("cut_off")
        text = message.content or ""
        if isinstance(text, list):
            text = "".join(part.text for part in text if part.type == "text")
        # Given a schema, LM Studio may take the whole reply for thinking.
        thought = (message.reasoning_content or "").strip()
        is_reply = not text.strip() and thought.startswith("{") and thought.endswith("}")
        return thought if is_reply else text
