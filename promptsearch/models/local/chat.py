"""Turns messages into tokens with a model's own chat template and tokenizer."""

from __future__ import annotations

import re
import uuid
from collections.abc import Sequence
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from promptsearch.errors import InputError
from promptsearch.models.local.files import CURE, ModelFiles
from promptsearch.prompt.message import AnyMessage, Message

_MARK = uuid.uuid4().hex


class Chat:
    def __init__(self, files: ModelFiles) -> None:
        settings = files.settings("tokenizer_config.json")
        source = settings.get("chat_template")
        if not source and (path := files.find("chat_template.jinja")):
            source = path.read_text(encoding="utf-8")
        if not isinstance(source, str):
            raise InputError(f"The model `{files.model}` has no chat template. {CURE}")
        special = {
            name: token["content"] if isinstance(token, dict) else token
            for name, token in settings.items()
            if name.endswith("_token") and isinstance(token, str | dict)
        }
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._model = files.model
        self._template = sandbox.from_string(source, {**special, "raise_exception": _refuse})
        self._tokenizer = Tokenizer.from_file(files.require("tokenizer.json")).compile()
        added = self._tokenizer.added_tokens.values()
        self._controls = re.compile(
            "|".join(re.escape(each.content) for each in added if each.special) or "(?!)"
        )

        name = "generation_config.json" if files.find("generation_config.json") else "config.json"
        ends = files.settings(name).get("eos_token_id")
        self.stop_tokens = set(ends if isinstance(ends, list) else [ends])
        self.stop_tokens.add(self._tokenizer.token_to_id(special.get("eos_token", "")))

    def encode(self, messages: Sequence[AnyMessage]) -> tuple[tuple[int, ...], list[int]]:
        """The tokens before the last message's text, which calls share, and the rest (never empty)."""
        *earlier, last = messages
        tokens = self._tokens(messages)
        blank = self._tokens([*earlier, Message(last.role, "")])
        cut = 0
        while cut < min(len(tokens) - 1, len(blank)) and tokens[cut] == blank[cut]:
            cut += 1
        return tuple(tokens[:cut]), tokens[cut:]

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)

    def _tokens(self, messages: Sequence[AnyMessage]) -> list[int]:
        """A control token inside a message is marked off and encoded as text, so it cannot end the turn."""
        marked = [
            {"role": role, "content": self._controls.sub(rf"{_MARK}\g<0>{_MARK}", content)}
            for role, content, *_ in messages
        ]
        try:
            text = self._template.render(messages=marked, add_generation_prompt=True)
        except TemplateError as error:
            raise InputError(
                f"The chat template of `{self._model}` refuses the prompt: {error}. "
                "Change the prompt's messages, or use another model."
            ) from error
        pieces = (
            self._tokenizer.encode(
                piece,
                add_special_tokens=False,
                encode_special_tokens=n % 2 == 1,
                padding=None,
                truncation=None,
            )
            for n, piece in enumerate(text.split(_MARK))
        )
        return [token for piece in pieces for token in piece.ids]


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)
