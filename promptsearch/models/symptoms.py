"""Signs that replies say nothing about the prompt, so that scoring them would mislead."""

import re

from promptsearch.errors import InputError
from promptsearch.models.provider import Reply, Request
from promptsearch.prompt.tokens import count_message_tokens

SMALLEST_WINDOW = 256
"""A smaller count is no context window: some servers report a constant."""
BYTES_IN_A_LONG_TOKEN = 10
"""Over twice the usual four, so that an efficient tokenizer is not taken for truncation."""
SPEECHLESS_REPLIES = 10
"""So many empty replies, and no other, point at `max_tokens` and not at a few hard cases."""

_REPETITION = re.compile(r"(\W)\1+")


def check_not_truncated(role: str, request: Request, reply: Reply) -> None:
    """Raises if the server read far less than was sent: some cut a request in silence."""
    read = reply.input_tokens or 0
    if read < SMALLEST_WINDOW:
        return
    words = [word for message in request.messages for word in message.content.split()]
    # A word is nearly always a token or more. A count that just fills a window gets no benefit of the doubt.
    fills_a_window = (read + 2) % 512 <= 4  # within 2 of a multiple of 512, as windows are
    # The second bound is for scripts that put no spaces between words.
    length = len(_REPETITION.sub(r"\1", "".join(words)).encode(errors="replace"))
    if read < max(len(words) * (1 if fills_a_window else 0.75), length / BYTES_IN_A_LONG_TOKEN):
        raise InputError(
            f"The {role} model was sent about {count_message_tokens(request.messages):,} tokens but read only "
            f"{read:,}: the server truncated the request, so its answers say nothing about the "
            "prompt. Raise its context window (in Ollama, OLLAMA_CONTEXT_LENGTH)."
        )


def is_speechless(reply: Reply) -> bool:
    """Whether the model used up `max_tokens` before it began to answer."""
    return reply.finish == "length" and not reply.text.strip()


def speechless(role: str, max_tokens: int) -> InputError:
    """The error for a model that never gets as far as an answer."""
    return InputError(
        f"The {role} model spent all its {max_tokens:,} tokens on reasoning and gave no answer. "
        f"Raise models.{role}.max_tokens, or lower its reasoning effort under `options`."
    )
