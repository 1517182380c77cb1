"""Builds cases from rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from promptsearch.config.evalset import Lists
from promptsearch.digests import digest_data
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, Split, normalise, short_hash
from promptsearch.evalset.cells import as_answers, as_flag, as_split, as_word, is_empty
from promptsearch.evalset.chat import as_chat, as_messages, as_reply, refuse_media, role_of
from promptsearch.evalset.checks import read_checks
from promptsearch.evalset.images import Images
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import listed, plain
from promptsearch.evalset.omissions import Omissions
from promptsearch.evalset.readers.interface import FileRow
from promptsearch.evalset.tool_use import TOOLS_COLUMN, own_tools
from promptsearch.evalset.usage import Conversion
from promptsearch.prompt.calls import NO_CALL, calls_as_json
from promptsearch.prompt.message import INSTRUCTING_ROLES, ChatInput, RichMessage
from promptsearch.prompt.prompt import as_text


@dataclass(frozen=True, kw_only=True)
class CaseBuilder:
    """Makes cases of the rows of one file."""

    layout: Layout
    split: Split | None
    """The file's split, if it has one."""
    lists: Lists | None
    takes_last_reply: bool
    """Whether a chat's last `assistant` message is the expected answer, where no column gives one."""
    conversions: Mapping[str, Conversion]
    omissions: Omissions
    grades_calls: bool
    """Whether answers are tool calls, so that an empty list, or a last reply in words, means no call."""
    has_own_tools: bool
    images: Images
    attached: tuple[str, ...]
    """The columns of images that are sent with the input."""
    find_traits: Callable[[Case], tuple[str, ...]]

    def case(self, row: FileRow) -> Case:
        """The case of one row."""
        layout = self.layout
        if layout.recipient == "conversation":
            return self._case(row)
        marked, images = self.images.marked(row, (*layout.identity, *self.attached))
        if not images:
            return self._case(row)
        unmarked = self._case(row).variables if layout.recipient == "application" else None
        return replace(
            self._case(self._with_attached(marked)), row=row.cells, images=images, unmarked=unmarked
        )

    def _with_attached(self, row: FileRow) -> FileRow:
        """The row with the marks of its attached images before what the user asks."""
        names = {plain(name): name for name in row.cells}
        marks = "\n".join(
            filter(None, (as_word(row.cells.get(names.get(each, ""))) for each in self.attached))
        )
        if not marks:
            return row
        column = self.layout.roles["input"]
        name = names.get(column, column)
        if messages := as_messages(row.cells.get(name)):
            last = max((at for at, each in enumerate(messages) if role_of(each) == "user"), default=0)
            messages.insert(last, {"role": "user", "content": marks})
        return row._replace(cells=row.cells | {name: messages or f"{marks}\n{_passage(row.cells.get(name))}"})

    def _case(self, row: FileRow) -> Case:
        """Its key and hash are stored in ledgers, so what goes into them must not change."""
        layout, place = self.layout, row.place
        cells = {plain(name): value for name, value in row.cells.items()}
        if len(cells) < len(row.cells):
            twins = (name for name in row.cells if [*map(plain, row.cells)].count(plain(name)) > 1)
            raise InputError(f"{place}: {listed(twins)} count as one name. Rename one.")
        expected = [answer for name in layout.answers for answer in self._answers(cells.get(name))]
        checks = read_checks(cells, layout.checks, place, self.omissions) if layout.checks else []
        if messages := as_messages(cells.get(layout.roles.get("input", ""))):
            cells[layout.roles["input"]], reply = self._chat(messages, place)
            expected = expected or as_answers(reply if self.takes_last_reply else None)
        by_role = {name: cells.get(column) for name, column in layout.roles.items()}
        shown = [cells.get(column) for column in layout.identity]
        if layout.recipient != "application":
            refuse_media(shown, place)
        passages = list(filter(str.strip, map(_passage, shown)))
        if len(passages) > 1:  # `sort` would normalise even a single one
            passages.sort(key=normalise)
        if not passages:
            lack = "chat has no `user` message" if messages is not None else "case has no input"
            raise InputError(f"{place}: the {lack}. Fill it in, or remove the row.")

        id_, group = as_word(by_role.get("id")), as_word(by_role.get("group"))
        split = self.split or as_split(by_role.get("split"), place)
        must_not_regress = as_flag(by_role.get("must_not_regress"), place)
        # A column with a role counts under that role, so that its name changes no digest.
        apart = (*layout.roles.values(), *layout.answers, *layout.checks)
        content = [
            {name: _stored(by_role.get(name)) for name in ("input", "persona", "goal") if name in by_role},
            {
                name: _stored(value)
                for name, value in cells.items()
                if name not in apart and not is_empty(value)
            },
            [expected, [check.stated() for check in checks], id_, group, split, must_not_regress],
        ]
        text = "\n".join(passages)
        return Case(
            key=digest_data(content),
            hash=short_hash(normalise(text)),
            input=text,
            variables=self._variables(row, cells),
            expected=tuple(expected),
            row=row.cells,
            place=place,
            id=id_,
            group=group,
            split=split,
            checks=tuple(checks),
            must_not_regress=must_not_regress,
            passages=tuple(passages),
            is_given_whole=layout.identity == layout.unused,
            tools=own_tools(cells.get(TOOLS_COLUMN), place) if self.has_own_tools else None,
            find_traits=self.find_traits,
        )

    def _answers(self, cell: Any) -> list[str]:
        return [NO_CALL] if self.grades_calls and cell == [] else as_answers(cell, self.lists)

    def _chat(self, messages: list[Any], place: str) -> tuple[list[Any], str | None]:
        """The messages to send, and the reply that ends a finished conversation, as in a fine-tuning file."""
        reply = None
        if role_of(messages[-1]) == "assistant":
            last = as_reply(messages.pop(), place)
            reply = NO_CALL if self.grades_calls else last.content
            if isinstance(last, RichMessage):
                reply = calls_as_json(last.calls)
        try:
            chat = as_chat(messages, place)
        except InputError:
            if self.layout.recipient != "application":
                raise
            return messages, reply  # an application can send anything itself
        has_calls = any(turn["role"] == "tool" for turn in chat)
        return (messages if has_calls and self.layout.recipient == "application" else chat), reply

    def _variables(self, row: FileRow, cells: dict[str, Any]) -> dict[str, Any]:
        """What a prompt or an application is given for a row."""
        layout = self.layout
        variables = {name: cells[plain(name)] for name in row.cells if plain(name) not in layout.withheld}
        values = dict(cells)
        for name, column in layout.variables.items():
            if column not in cells:
                raise InputError(f"{row.place}: the prompt needs `{name}`, and this case has none. Add it.")
            cell = cells[column]
            if row.promptfoo is not None and isinstance(cell, str):
                cell = cell.removesuffix("\n")  # as promptfoo drops the line end of a YAML block
            values[column] = variables[name] = self._converted(name, cell, row.place)
        for name in ("input", "persona", "goal"):
            if name in layout.roles:
                value = values.get(layout.roles[name])
                variables[name] = "" if value is None else value
        return variables

    def _converted(self, name: str, cell: Any, place: str) -> Any:
        if not isinstance(cell, str) or name not in self.conversions:
            return "" if cell is None else cell
        try:
            return self.conversions[name](cell)
        except ValueError as error:
            raise InputError(f"{place}: the prompt loops over `{name}`, and in a list {error}.") from None


def _passage(value: Any) -> str:
    """A cell's share of the text that identifies the case."""
    if isinstance(value, ChatInput):
        value = ChatInput(turn for turn in value if turn["role"] not in INSTRUCTING_ROLES)
    return "" if value is None else as_text(value)


def _stored(value: Any) -> Any:
    """A cell as it is digested: as text, so that a table and the same cases in JSON have one digest."""
    return value if isinstance(value, dict | list) else _passage(value)
