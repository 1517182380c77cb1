"""The two ways in which worked examples stand in a text."""

import re
from collections.abc import Sequence

from promptsearch.prompt.message import Example

_BLOCK = re.compile(r"\n\n<example>\nInput: (.*?)\nOutput: (.*?)\n</example>", re.DOTALL)
_TRANSCRIPT = re.compile(r"\n\n<examples>\nuser\n(.*?)\n</examples>", re.DOTALL)


def split_examples(text: str) -> tuple[list[str], list[Example]]:
    """Returns the passages around a text's examples, and the examples as they are written there."""
    text = "\n\n" + text.strip()
    if _BLOCK.search(text):
        return _BLOCK.split(text)[::3], [Example(*pair) for pair in _BLOCK.findall(text)]
    exchanges = [each for found in _TRANSCRIPT.findall(text) for each in found.split("\n\nuser\n")]
    turns = (exchange.partition("\nassistant\n") for exchange in exchanges)
    return _TRANSCRIPT.split(text)[::2], [Example(given, answer) for given, _, answer in turns]


def lay_out(examples: Sequence[Example], text: str) -> list[str]:
    """Writes examples as paragraphs for a text: as blocks if it has blocks, and otherwise as a transcript.

    A small model follows a transcript better, since each answer starts a line of its own, as its reply will.
    """
    if _BLOCK.search("\n\n" + text.strip()):
        return [f"<example>\nInput: {given}\nOutput: {answer}\n</example>" for given, answer in examples]
    transcript = "\n\n".join(f"user\n{given}\nassistant\n{answer}" for given, answer in examples)
    return [f"<examples>\n{transcript}\n</examples>"] if examples else []
