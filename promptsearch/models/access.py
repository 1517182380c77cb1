"""A model's key and headers: read from the environment, and kept out of everything that comes back."""

import json
import os
import re

from promptsearch.config.models import VARIABLE, ModelConfig
from promptsearch.errors import InputError

QUOTE_LENGTH = 400
"""Enough for a server's reason, and short of a whole error page."""
SHORTEST_KEY = 8
"""Anything shorter is a stand-in, such as `none`, and may well be a word of an honest reply."""


class MissingKey(InputError):
    """The variable that should hold a key is not set."""


class Access:
    """One model's key and headers, and the secrets to hide in what its server sends back."""

    def __init__(self, role: str, config: ModelConfig) -> None:
        self.key = secret(config.key_variable, role) if config.key_variable else None
        self.headers = {
            name: VARIABLE.sub(lambda found: secret(found[1], role), value).strip()
            for name, value in config.headers.items()
        }
        self._secrets: set[str] = set()
        for value in (self.key or "", *(secret(name, role) for name in config.header_variables)):
            self.guard(value)
        self._header_values = set(self.headers.values())

    def guard(self, value: str) -> None:
        """Adds a secret to hide, in each form that may come back: whole, without `Bearer`, and in JSON."""
        for form in {value, value.rpartition(" ")[2]} - {""}:
            self._secrets |= {form, json.dumps(form)[1:-1]}

    def scrubbed(self, text: str, sent: str = "") -> str:
        """The text without keys. What was `sent` in the request is no secret, and may be the answer."""
        for value in sorted(self._secrets, key=len, reverse=True):
            if len(value) >= SHORTEST_KEY and value in text and value not in sent:
                text = text.replace(value, "[key]")
        return text

    def quoted(self, complaint: str) -> str:
        """A server's complaint, made fit to show. Servers quote keys whole, or with the middle starred out."""
        text = self.scrubbed(complaint)
        for value in sorted(self._secrets | self._header_values, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "[key]", text)
        return re.sub(r"\bsk-[\w*-]{4,}", "[key]", " ".join(text.split()))[:QUOTE_LENGTH]


def secret(variable: str, role: str) -> str:
    """The key in an environment variable. Raises if it is missing or cannot be a key."""
    value = os.environ.get(variable, "").strip()
    if not value:
        raise MissingKey(f"models.{role}: the environment variable {variable} is not set. Put the key in it.")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"models.{role}: {variable} holds characters that no key has. Copy the key again.")
    return value
