"""A JSON or YAML list of messages, alone or under `messages`. Edits are spliced in, so the layout stays.

A `system` beside `messages`, as in Anthropic's requests, is the first message.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import yaml

from promptsearch import yaml_document
from promptsearch.errors import InputError
from promptsearch.prompt.formats.call_turns import answer_turns, called_in, read_call_turn
from promptsearch.prompt.formats.interface import PromptParts, respace
from promptsearch.prompt.formats.text import PlainText
from promptsearch.prompt.message import ROLES, AnyMessage, Example, Message, as_dict, words_of
from promptsearch.prompt.strings import json_string, yaml_string
from promptsearch.prompt.strings.interface import StringHolder
from promptsearch.prompt.template import TemplateEngine, TemplateError

# JSON may hold these as they are, but YAML refuses them or reads them as line breaks.
_NEEDS_ESCAPE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


@dataclass(frozen=True)
class Turn:
    """A message, and where it stands in the file's text."""

    message: AnyMessage
    start: int
    end: int


class MessageList(ABC):
    """A format that holds several messages. A subclass finds and rewrites them in its own syntax."""

    def __init__(self, *, calls_tools: bool = False) -> None:
        """With `calls_tools`, an example whose output is a call's JSON is written as that call."""
        self._calls_tools = calls_tools

    @abstractmethod
    def turns(self, text: str, path: str) -> list[Turn]: ...

    @abstractmethod
    def with_content(self, text: str, index: int, content: str) -> str:
        """`text` with other content in the message at `index`."""

    @abstractmethod
    def with_turns(self, text: str, old: range, new: Sequence[AnyMessage]) -> str:
        """`text` with `new` in place of the messages at the positions `old`."""

    def system_turns(self, text: str, path: str) -> list[Turn]:
        """The system message that stands beside the list, if the format has one."""
        return []

    def with_system(self, text: str, content: str) -> str:
        """`text` with other content in that message."""
        raise NotImplementedError

    def parse(self, text: str, engine: TemplateEngine, path: str) -> PromptParts:
        turns = [*self.system_turns(text, path), *self.turns(text, path)]
        for turn in turns:
            try:
                engine.variables(turn.message.content)
            except TemplateError as error:
                # Where the message stands in the file as it is, the line inside it can be counted too.
                at = text.find(turn.message.content, turn.start, turn.end)
                line = (
                    text.count("\n", 0, at) + error.line if at >= 0 else text.count("\n", 0, turn.start) + 1
                )
                raise TemplateError(str(error), line) from None
        messages = tuple(turn.message for turn in turns)
        if all(message.role in ("assistant", "tool") for message in messages):
            raise InputError(f"{path}:1: the list has no system or user message. Add one.")
        editable, shown = _find_editable(messages, engine)
        if _holds_examples_inside(messages, engine):
            inner = PlainText().parse(messages[editable].content, engine, path)
            return PromptParts(messages, inner.instructions, inner.examples, states_roles=True)
        is_question = shown.stop < len(messages) and shown.stop != editable
        return PromptParts(
            messages,
            messages[editable].content.strip(),
            self._examples([messages[i] for i in shown], engine),
            messages[shown.stop].content if is_question else None,
            states_roles=True,
            holds_calls=self._calls_tools,
        )

    def revise(
        self, text: str, engine: TemplateEngine, instructions: str, examples: Sequence[Example]
    ) -> str:
        beside = self.system_turns(text, "")
        messages = [turn.message for turn in (*beside, *self.turns(text, ""))]
        editable, shown = _find_editable(messages, engine)
        old = messages[editable].content
        if _holds_examples_inside(messages, engine):
            content, examples = PlainText().revise(old, engine, instructions, examples), ()
        else:
            content = respace(old, instructions)
        if content != old:
            # A system message beside the list comes first, so it holds the instructions.
            text = self.with_system(text, content) if beside else self.with_content(text, editable, content)
        if tuple(examples) == self._examples([messages[i] for i in shown], engine):
            return text
        calls_tools = self._calls_tools or any(messages[i].role == "tool" for i in shown)
        turns: list[AnyMessage] = []
        for number, (given, output) in enumerate(examples, 1):
            calls = answer_turns(output, number) if calls_tools else []
            turns.append(Message("user", engine.escape(given)))
            turns += calls or [Message("assistant", engine.escape(output))]
        return self.with_turns(text, range(shown.start - len(beside), shown.stop - len(beside)), turns)

    def _examples(self, shown: Sequence[AnyMessage], engine: TemplateEngine) -> tuple[Example, ...]:
        def text_of(message: AnyMessage) -> str:
            return engine.unescape(self.example_text(message.content))

        starts = [i for i, message in enumerate(shown) if message.role == "user"]
        return tuple(
            Example(text_of(shown[start]), called_in(shown[start + 1 : end]) or text_of(shown[start + 1]))
            for start, end in pairwise([*starts, len(shown)])
        )

    def example_text(self, content: str) -> str:
        """An example's turn without what only the file's layout added."""
        return content


def _holds_examples_inside(messages: Sequence[AnyMessage], engine: TemplateEngine) -> bool:
    """Whether examples go inside the instructions. As turns they would follow the case or precede the task."""
    editable, shown = _find_editable(messages, engine)
    with_tags = [i for i, message in enumerate(messages) if engine.tags(message.content)]
    if shown or any(messages[i].role == "user" and i != editable for i in with_tags):
        return False
    return bool(with_tags) or messages[editable].role == "user"


def _find_editable(messages: Sequence[AnyMessage], engine: TemplateEngine) -> tuple[int, range]:
    """Which message holds the instructions, and which are the examples that precede the case."""
    users = [i for i, message in enumerate(messages) if message.role == "user"]
    systems = [i for i, message in enumerate(messages) if message.role in ("system", "developer")]
    asking = [i for i in users if engine.tags(messages[i].content)]
    if not asking and messages[-1].role == "user":
        asking = [len(messages) - 1]
    start = stop = asking[0] if asking else len(messages)
    editable = (systems or asking or users)[0]
    for user in reversed([i for i in users if i < stop]):
        answer = messages[user + 1 : start]
        is_text = len(answer) == 1 and answer[0] == Message("assistant", answer[0].content)
        is_example = is_text or (answer and called_in(answer))
        if user == editable or not is_example or any(engine.tags(m.content) for m in messages[user:start]):
            break
        start = user
    return editable, range(start, stop)


def _message(item: object, path: str, line: int) -> AnyMessage:
    if isinstance(item, dict) and (turn := read_call_turn(item)):
        return turn
    if isinstance(item, dict) and set(item) == {"role", "content"}:
        role, content = str(item["role"]).lower(), item["content"]
        if role in ROLES and isinstance(content, str):
            return Message(role, content)
    raise InputError(
        f"{path}:{line}: a message has just a `role` ({', '.join(ROLES)}) and a text `content`, or is "
        "a tool call or its result in OpenAI's form. "
        'Put quotes around content such as "{{input}}".'
    )


def _not_a_list(path: str) -> InputError:
    return InputError(
        f"{path}:1: expected a list of messages, each with `role` and `content`, alone or under `messages`. "
        "For one string of the file, write `FILE:KEY`."
    )


def _splice_objects(
    text: str, turns: Sequence[Turn], old: range, new: Sequence[AnyMessage], *, is_yaml: bool
) -> str:
    """Replaces items of a bracketed list, laying out the new ones like the first."""
    first = turns[0]
    lead = text[len(text[: first.start].rstrip()) : first.start]
    inner = re.match(r"\{\n([ \t]*)", text[first.start :])
    indent = inner[1].removeprefix(lead.lstrip("\n")) if inner else None
    items = [
        json.dumps(as_dict(m), ensure_ascii=False, indent=indent).replace("\n", lead or "\n") for m in new
    ]
    if is_yaml:
        items = [_NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", item) for item in items]
    return splice_turns(text, turns, old, items, f",{lead or ' '}")


def splice_turns(text: str, turns: Sequence[Turn], old: range, new: Sequence[str], separator: str) -> str:
    """`text` with `new`, already in the file's syntax, in place of the turns at the positions `old`."""
    start, end = turns[0].start, turns[-1].end
    before = [text[start : turns[old.start - 1].end]] if old.start else []
    after = [text[turns[old.stop].start : end]] if old.stop < len(turns) else []
    return text[:start] + separator.join([*before, *new, *after]) + text[end:]


def system_key(document: object) -> str | None:
    """The dotted key of the text of a `system` beside `messages`: a string, or one block of text."""
    system = document.get("system") if isinstance(document, dict) and document.get("messages") else None
    key = "system"
    if isinstance(system, list) and len(system) == 1 and isinstance(system[0], dict):
        key, system = "system.0.text", system[0].get("text")
    return key if isinstance(system, str) and system.strip() else None


class _Document(MessageList):
    """A list of messages in a file that may have other keys."""

    holder: StringHolder

    @abstractmethod
    def load(self, text: str, path: str) -> object: ...

    def system_turns(self, text: str, path: str) -> list[Turn]:
        written = re.search(r"""\bsystem["']?\s*:""", text)
        if not (written and (key := system_key(self.load(text, path)))):
            return []
        return [Turn(Message("system", self.holder.read(text, key, path).text), written.start(), len(text))]

    def with_system(self, text: str, content: str) -> str:
        return self.holder.replace(text, str(system_key(self.load(text, ""))), "", content)


class JsonMessages(_Document):
    holder = json_string

    def load(self, text: str, path: str) -> object:
        return json_string.load(text, path)

    def turns(self, text: str, path: str) -> list[Turn]:
        items = json_string.load(text, path)
        if not isinstance(items.get("messages") if isinstance(items, dict) else items, list):
            raise _not_a_list(path)
        top = len(text) - len(text.lstrip())
        start = json_string.members(text, top)["messages"][0] if isinstance(items, dict) else top
        return [
            Turn(_message(item, path, text.count("\n", 0, start) + 1), start, end)
            for item, start, end in json_string.values(text, start)
        ]

    def with_content(self, text: str, index: int, content: str) -> str:
        start, end = json_string.members(text, self.turns(text, "")[index].start)["content"]
        return text[:start] + json.dumps(content, ensure_ascii=False) + text[end:]

    def with_turns(self, text: str, old: range, new: Sequence[AnyMessage]) -> str:
        return _splice_objects(text, self.turns(text, ""), old, new, is_yaml=False)


class _BlockDumper(yaml.SafeDumper):
    """Writes a text of several lines as a `|` block, which a reviewer can read as it will be sent."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        is_block = "\n" in value and value == value.strip()
        return super().represent_scalar(tag, value, "|" if is_block else style)


class YamlMessages(_Document):
    holder = yaml_string

    def load(self, text: str, path: str) -> object:
        node = yaml_document.compose(text, path)
        return yaml_document.construct(node, path) if node and yaml_document.child(node, "system") else None

    def turns(self, text: str, path: str) -> list[Turn]:
        turns = []
        for item in self._list(text, path).value:
            # Read from the nodes, so that an answer such as `no` or `007` stays as typed.
            pairs = item.value if isinstance(item, yaml.MappingNode) else []
            fields = {str(key.value): value.value for key, value in pairs}
            if "tool_calls" in fields:
                fields = yaml_document.construct(item, path)
            message = _message(fields, path, yaml_document.line_of(item))
            last = item if item.flow_style else item.value[-1][1]
            turns.append(Turn(message, item.start_mark.index, len(text[: last.end_mark.index].rstrip())))
        return turns

    def with_content(self, text: str, index: int, content: str) -> str:
        return yaml_string.replace_scalar(text, self._list(text, "").value[index], "content", content)

    def with_turns(self, text: str, old: range, new: Sequence[AnyMessage]) -> str:
        turns, items = self.turns(text, ""), self._list(text, "")
        if items.flow_style:
            return _splice_objects(text, turns, old, new, is_yaml=True)
        text = text if text.endswith("\n") or old.stop < len(turns) else text + "\n"
        indent = " " * items.start_mark.column
        is_printable = not any(_NEEDS_ESCAPE.search(words_of(message)) for message in new)
        dumped = yaml.dump(
            list(map(as_dict, new)),
            Dumper=_BlockDumper,
            allow_unicode=is_printable,
            sort_keys=False,
            width=1e9,
        )
        lines = "".join(indent + line + "\n" for line in dumped.split("\n")[:-1]) if new else ""

        def after(count: int) -> int:
            """Where the line that follows the first `count` items starts."""
            if count == 0:
                return int(items.start_mark.index - items.start_mark.column)
            return text.index("\n", turns[count - 1].end) + 1

        return text[: after(old.start)] + lines + text[after(old.stop) :]

    def _list(self, text: str, path: str) -> yaml.SequenceNode:
        document = yaml_document.compose(text, path)
        node = yaml_document.child(document, "messages") or document
        if not isinstance(node, yaml.SequenceNode):
            raise _not_a_list(path)
        return node
