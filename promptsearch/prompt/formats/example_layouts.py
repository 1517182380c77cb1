"""The two ways in which worked examples stand in a text."""

import re
from collections.abc import Sequence

from promptsearch.prompt.message import Example

_BLOCK = re.compile(r"\n\n<example>\nInput: (.*?)\nOutput: (.*?)\n</example>", re.DOTALL)
_TRANSCRIPT = re.compile(r"\n\n<examples>\nuser\n(.*?)\n</examples>", re.DOTALL)
_JSON_ENDS = ("}", "]")


def split_examples(text: str) -> tuple[list[str], list[Example]]:
    """Returns the passages around a text's examples, and the examples as they are written there."""
    text = "\n\n" + text.strip()
    if _BLOCK.search(text):
        return _BLOCK.split(text)[::3], [Example(*pair) for pair in _BLOCK.findall(text)]
    examples = [Example(given, re.sub(r"(?<=[}\]]) \Z", "", answer)) for given, answer in _turns(text)]
    return _TRANSCRIPT.split(text)[::2], examples


def lay_out(examples: Sequence[Example], text: str) -> list[str]:
    """Writes examples as paragraphs for a text: as blocks if it has blocks, and otherwise as a transcript.

    A small model follows a transcript better, since each answer starts a line of its own, as its reply will.
    """
    text = "\n\n" + text.strip()
    if _BLOCK.search(text):
        return [f"<example>\nInput: {given}\nOutput: {answer}\n</example>" for given, answer in examples]
    # Tokenizers join a bracket and the line breaks after it into one token, which no reply should end in.
    # A space keeps them apart. If the text's owner has taken such spaces out, they stay out.
    space = "" if any(answer.endswith(_JSON_ENDS) for _, answer in _turns(text)) else " "
    transcript = "\n\n".join(
        f"user\n{given}\nassistant\n{answer}{space if answer.endswith(_JSON_ENDS) else ''}"
        for given, answer in examples
    )
    return [f"<examples>\n{transcript}\n</examples>"] if examples else []


def _turns(text: str) -> list[tuple[str, str]]:
    """The inputs and answers of a text's transcripts, exactly as they stand."""
    exchanges = [each for found in _TRANSCRIPT.findall(text) for each in found.split("\n\nuser\n")]
    return [exchange.partition("\nassistant\n")[::2] for exchange in exchanges]
