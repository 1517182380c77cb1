"""A text or Markdown file: optional front matter, the instructions, then any examples."""

import re
from collections.abc import Sequence

from promptsearch.prompt.formats.example_layouts import lay_out, split_examples
from promptsearch.prompt.formats.interface import PromptParts, respace
from promptsearch.prompt.message import Example, Message
from promptsearch.prompt.structure import ends_in_prose, is_open_ended
from promptsearch.prompt.template import TemplateEngine, TemplateError

# Front matter must open with a `key:` line, or a prompt that starts with a horizontal rule would lose a part.
_FRONT_MATTER = re.compile(
    r"""\s*---[ \t]*\n
    (?:(?:[ \t]*(?:\#.*)?\n)*+["']?[\w$.-]+["']?[ \t]*:(?:[ \t].*)?\n(?:.*\n)*?)??
    ---[ \t]*(?:\n|\Z)(?:[ \t]*\n)*""",
    re.VERBOSE,
)


def split_front_matter(text: str) -> tuple[str, str]:
    """Parts the settings between `---` lines, which are kept and never sent, from the rest."""
    found = _FRONT_MATTER.match(text)
    end = found.end() if found else 0
    return text[:end], text[end:]


class PlainText:
    def parse(self, text: str, engine: TemplateEngine, path: str) -> PromptParts:
        front_matter, sent = split_front_matter(text)
        try:
            role = "user" if engine.variables(sent) else "system"
        except TemplateError as error:
            raise TemplateError(str(error), error.line + front_matter.count("\n")) from None
        passages, written = split_examples(sent)
        instructions = "".join(passages).strip()
        examples = tuple(Example(*map(engine.unescape, pair)) for pair in written)
        # Examples that a person placed elsewhere, or that hold tags, stay part of the instructions.
        if examples and self.revise(text, engine, instructions, examples) != text:
            instructions, examples = sent.strip(), ()
        return PromptParts((Message(role, sent),), instructions, examples)

    def revise(
        self, text: str, engine: TemplateEngine, instructions: str, examples: Sequence[Example]
    ) -> str:
        front_matter, sent = split_front_matter(text)
        shown = lay_out([Example(*map(engine.escape, each)) for each in examples], sent)
        paragraphs = instructions.split("\n\n")
        # Examples go before the first tag, so that the case comes last and no loop repeats them.
        at = next((i for i, part in enumerate(paragraphs) if _has_tags(part, engine)), len(paragraphs))
        if at == len(paragraphs) and _has_closing(instructions, sent):
            at -= 1
        # They also stay out of the tags around the case, and do not part it from its heading.
        while 0 < at < len(paragraphs) and is_open_ended("\n\n".join(paragraphs[:at]), instructions):
            at -= 1
        return front_matter + respace(sent, "\n\n".join([*paragraphs[:at], *shown, *paragraphs[at:]]))


def _has_closing(instructions: str, sent: str) -> bool:
    """Whether the last paragraph follows the examples: it is new, or it does so in `sent` already.

    After examples, a small model tends to explain its answer, unless the last words tell it not to.
    """
    last = instructions.rpartition("\n\n")[2]
    passages, _ = split_examples(sent)
    return ends_in_prose(instructions) and last not in passages[0].split("\n\n")


def _has_tags(paragraph: str, engine: TemplateEngine) -> bool:
    try:
        return bool(engine.tags(paragraph))
    except TemplateError:  # a tag that goes on in the next paragraph
        return True
