"""Checks that the model saw all of a prompt, until its reply's end.

Ollama and others drop the start of what outgrows the model's context, and reply as usual. The
count of tokens alone cannot show it, since tokens per letter vary tenfold among languages and
models. But a count that was cut does not grow when the prompt does. So a longer prompt is sent, and
its count is room that the context is then known to have.
"""

import asyncio
import hashlib
import json
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from cachetools import TTLCache

from eshkol_reader.completions import Completion
from eshkol_reader.prompts import HELLO, Prompt
from eshkol_serving.auth import tenant

# A prompt's tokens, as the endpoint counts them; or None if it will not take so many.
Count = Callable[[Prompt], Awaitable[int | None]]

_TOKEN = " a"
_MARGIN = 16
_FOR_LATER_ANSWERS = 256  # tokens, so that few of them need a check of their own
_KNOWN_SECONDS = 300  # the endpoint may be restarted with another context
_SMALLEST_CONTEXT = 1000


@dataclass
class _Known:
    """Of one first message, which a question's calls share. No token is shorter than a byte."""

    least: int = 0  # bounds on its own tokens
    most: float = math.inf
    room: float = 0
    is_tight: bool = False  # there is no room to spare for later answers


class Context:
    def __init__(self) -> None:
        self._known: TTLCache[bytes, _Known] = TTLCache(1000, _KNOWN_SECONDS)
        self._checking = asyncio.Lock()  # one check may settle those that wait

    async def held(self, prompt: Prompt, completion: Completion, count: Count) -> bool:
        sent, size = completion.input_tokens, len(prompt.user.encode())
        reply = 0 if completion.is_cut_off else completion.output_tokens
        if not sent:
            return True
        key = hashlib.sha256(repr((tenant.get(), prompt.system)).encode()).digest()
        known = self._known.setdefault(key, _Known())

        def fits() -> bool:
            return known.least <= sent and max(sent, known.most + size) + reply <= known.room

        async def has_room(user: str) -> bool:
            room = await count(replace(prompt, user=user))
            if room is not None and room <= sent + reply:
                return False
            # An endpoint that refuses what is too long cuts nothing.
            known.least, known.most, known.room = sent - size - _MARGIN, sent, room or math.inf
            return True

        if fits():
            return True
        async with self._checking:
            if fits():
                return True
            if not known.is_tight:
                filler = _TOKEN * (size + reply + _FOR_LATER_ANSWERS)
                if await has_room(json.dumps({"answer": filler})):
                    return True
                if sent < _SMALLEST_CONTEXT and await count(HELLO) == sent:
                    known.least, known.most, known.room = 0, sent, math.inf
                    return True  # it gives every prompt one count, which says nothing
                known.is_tight = True
            return await has_room(prompt.user + _TOKEN * (reply + _MARGIN))
