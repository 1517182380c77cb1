"""Follows the prompt through the outline of a program, and notes what is done to it on its way to a model.

Every way of an `if` is followed, and a variable keeps the fullest of the values that it may have.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from promptsearch.prompt.sentences import VARIABLE
from promptsearch.prompt.uses import names
from promptsearch.prompt.uses.builtin_calls import builtin_result
from promptsearch.prompt.uses.call_settings import call_settings
from promptsearch.prompt.uses.functions import Function, is_plain_class
from promptsearch.prompt.uses.input_steps import edited_by, edited_member
from promptsearch.prompt.uses.literals import Computed, literal
from promptsearch.prompt.uses.outline import NOTHING, Node, last_name
from promptsearch.prompt.uses.requests import (
    Request,
    note_lookup,
    note_search,
    note_unknown_call,
    reply_after,
    stated_model,
    stated_settings,
    step_in,
)
from promptsearch.prompt.uses.siblings import has_unsent_sentence, has_unsent_sibling
from promptsearch.prompt.uses.values import (
    PROMPT,
    UNKNOWN,
    Addition,
    Edited,
    Reply,
    additions,
    bounded,
    fullest,
    has_prompt,
    joined,
    member_of,
    members,
    note_use,
    texts,
    with_member,
)

Scope = dict[str, Any]
_UNREAD = "Fixed text that is kept elsewhere."
_DEEPEST = 4
"""Through so many calls an argument is followed. The time that this takes grows steeply."""
_RESULT = "return"
"""The variable that holds what a function returns."""


@dataclass
class Flow:
    """One walk through the files of a project, and its findings."""

    sent: str
    """The text that is measured."""
    module_at: Callable[[str, str], Any]
    """The variables of the module that a file imports by a path."""
    file_at: Callable[[str], Any]
    """The data of the tracked file that a text names, and else None."""
    has_samples: bool
    """Whether the code names its constants in capitals, so that `ticket = "..."` is a sample case."""
    added: list[Addition] = field(default_factory=list)
    sending_alone: set[str] = field(default_factory=set)
    """The files in which some call always sends the prompt as it is measured."""
    filled: dict[str, str] = field(default_factory=dict)
    """Where the code fills a blank, by the blank's kind or text."""
    requests: list[Request] = field(default_factory=list)
    """The calls that send the prompt, once for each time that they are followed."""
    users: set[str] = field(default_factory=set)
    """The files that give the prompt to a call."""
    other_texts: dict[str, str] = field(default_factory=dict)
    """Where each text is sent without the prompt."""
    unknown_calls: dict[str, str] = field(default_factory=dict)
    """Where each function whose code is not known is called."""
    _path: str = ""
    _waiting: dict[tuple[int, ...], Function] = field(default_factory=dict)
    """The functions that have been met, once for each chain of calls that defines them."""
    _assigned: dict[str, list[Node]] = field(default_factory=dict)
    _running: list[Function] = field(default_factory=list)
    _calls_with_prompt: int = 0
    _is_conditional: bool = False
    _is_sent: bool = False
    """It has been sent as it is measured, so that what follows is a retry or a later turn."""

    def follow(self, outline: Node, path: str) -> Scope:
        """Follows a file's top level, and returns its variables."""
        self._path, scope = path, Scope()
        self._value(outline, scope)
        scope |= members(member_of(scope.get("module"), "exports")) | members(scope.get("exports"))
        self.added += additions(scope)
        return scope

    def follow_functions(self) -> None:
        """Follows each function that has been met."""
        done = 0
        while more := list(self._waiting.values())[done:]:
            done += len(more)
            for each in more:
                self._result(each)

    def _value(self, node: Node, scope: Scope) -> Any:
        match node.kind:
            case "prompt":
                return PROMPT
            case "text":
                return node.name
            case "name":
                return scope.get(node.name, UNKNOWN)
            case "import":
                return self.module_at(node.name, self._path)
            case "call":
                return self._call(node, scope)
            case "set":
                target, source = node.parts
                value = self._value(source, scope)
                self._assigned.setdefault(target.name, []).append(source)
                note_use(value)
                is_sample = self._is_sample(target, source, value)
                return self._set(target, UNKNOWN if is_sample else value, scope)
            case "either":
                return self._either(node, scope)
            case "loop":
                return self._loop(node, scope)
            case "function":
                function = Function(node, self._path, scope)
                self._waiting.setdefault(
                    tuple(id(each.node) for each in (*self._running, function)), function
                )
                return function
            case "class":
                self._value(node._replace(kind="steps"), inner := dict(scope))
                inner["self"] = {name: each for name, each in inner.items() if each is not scope.get(name)}
                return inner["self"]
            case "record":
                return self._checked(self._entries(node, scope), node)
        parts = [self._value(each, scope) for each in node.parts]
        match node.kind:
            case "last":
                return parts[-1]
            case "steps":
                note_use(
                    [
                        part
                        for each, part in zip(node.parts, parts, strict=True)
                        if each.kind in ("call", "name")
                    ]
                )
            case "member" if len(parts) == 2:
                note_use(parts[1])
                note_lookup(parts[0], parts[1], f"{self._path}:{node.line}")
                value, key = member_of(*parts), str(parts[1])
                if edited := edited_member(node, parts[0], key, f"{self._path}:{node.line}"):
                    return edited
                is_constant = key.isupper() if node.parts[0].kind == "import" else names.is_fixed_text(key)
                return _UNREAD if is_constant and value == UNKNOWN else value
            case "join":
                return self._checked(joined(parts), node)
            case "list":
                pairs = zip(node.parts, parts, strict=True)
                items = [part if each.kind == "spread" else [part] for each, part in pairs]
                return self._checked(joined([[], *items]), node)
            case "pair" | "spread":
                return fullest(parts)
            case "return":
                note_use([scope.get(_RESULT), parts], is_result=True)
                scope[_RESULT] = fullest([scope.get(_RESULT, UNKNOWN), *parts])
        return UNKNOWN

    def _checked(self, value: Any, node: Node) -> Any:
        """The rule: a value in which the prompt has got fixed text that is not measured is an Addition."""
        if self._is_sent or not has_prompt(value):
            return value
        is_message = not isinstance(value, str)
        has_more = has_unsent_sibling if is_message else has_unsent_sentence
        if has_more(value, self.sent):
            return Addition(self._path, node.line, is_message, self._is_conditional)
        return value

    def _entries(self, node: Node, scope: Scope) -> Scope:
        """The entries of a record, or the arguments of a call. Those without a name go by their position."""
        entries = Scope()
        for at, each in enumerate(node.parts):
            value = self._value(each, scope)
            if each.kind == "spread" and node.kind == "call" and isinstance(value, Reply):
                value.reading.unpacks_fields = True
            is_unpacked = each.kind == "spread" and isinstance(value, dict)
            entries |= value if is_unpacked else {each.name if each.kind == "pair" else f"#{at}": value}
        return entries

    def _is_sample(self, target: Node, source: Node, value: Any) -> bool:
        """Whether a script assigns a case to try the prompt on."""
        is_literal = all(each.kind == "text" for each in source.parts or [source]) and isinstance(value, str)
        is_script = not self._running or len(self._running[-1].node.parts) == 1
        is_free = target.kind == "name" and not (target.name.isupper() or names.instructs(target.name))
        return self.has_samples and is_script and is_free and is_literal and not VARIABLE.search(value)

    def _set(self, target: Node, value: Any, scope: Scope) -> Any:
        if target.kind in ("name", "member") and additions(value) and has_prompt(self._value(target, scope)):
            # Whoever else reads this variable may get the addition too.
            self.added += [each._replace(is_conditional=True) for each in additions(value)]
        if target.kind == "name":
            value = bounded(value)
            value = _UNREAD if value == UNKNOWN and names.is_fixed_text(target.name) else value
            scope.update(members(value) if target.name == "*" else {target.name: value})
        elif target.kind == "member":
            owner, key = (self._value(each, scope) for each in (target.parts[0], target.parts[-1]))
            self._set(target.parts[0], with_member(owner, str(key), value), scope)
        elif target.kind in ("list", "record"):
            is_open = any(each.kind == "spread" for each in target.parts[:-1])
            for at, each in enumerate(target.parts):
                at = -1 if is_open and each is target.parts[-1] and isinstance(value, Reply) else at
                key, inner = (each.name, each.parts[0]) if each.kind == "pair" else (str(at), each)
                self._set(inner, member_of(value, key), scope)
        return value

    def _either(self, node: Node, scope: Scope) -> Any:
        was_conditional, was_sent, ways = self._is_conditional, self._is_sent, []
        for each in node.parts:
            self._is_conditional, self._is_sent = True, was_sent
            ways.append((self._value(each, inner := dict(scope)), inner, self._is_sent))
        self._is_conditional, self._is_sent = (
            was_conditional,
            all(way[2] for way in ways) if ways else was_sent,
        )
        changed = {name for _, inner, _ in ways for name in inner if inner[name] is not scope.get(name)}
        scope |= {name: fullest(inner.get(name, UNKNOWN) for _, inner, _ in ways) for name in changed}
        return fullest(value for value, _, _ in ways)

    def _loop(self, node: Node, scope: Scope) -> Any:
        """A loop that hands the prompt on goes through cases. Any other may add its items to the prompt."""
        target, items, body = node.parts
        given = self._value(items, scope)
        item = given if given == _UNREAD else member_of(given, UNKNOWN)
        if item != UNKNOWN and not has_prompt(item):
            found, calls, was_sent = len(self.added), self._calls_with_prompt, self._is_sent
            self._set(target, UNKNOWN, trial := dict(scope))
            if has_prompt(self._value(body, trial)) or self._calls_with_prompt > calls:
                item = UNKNOWN
            self.added, self._is_sent = self.added[:found], was_sent
        self._set(target, item, scope)
        return [self._value(body, scope)]

    def _call(self, node: Node, scope: Scope) -> Any:
        called, *listed = node.parts
        is_method = called.kind == "member" and len(called.parts) == 2
        name, holder = last_name(called), last_name(called.parts[0]) if is_method else ""
        owner = self._value(called.parts[0] if is_method else called, scope)
        function = member_of(owner, name) if is_method else owner
        if isinstance(function, dict):  # a class
            function = function.get("__init__", function.get("constructor"))
        arguments = self._entries(node._replace(parts=listed), scope)
        given = list(arguments.values())
        if names.only_looks(name, holder):
            return UNKNOWN
        place = f"{self._path}:{node.line}"
        if names.sends(name) and not has_prompt(given):
            self.other_texts |= dict.fromkeys(texts(given), place)
        paths = texts([owner, *given[:1]]) if names.READING.match(name) else []
        data = next(filter(None, map(self.file_at, paths)), None)
        if isinstance(function, Function):
            # A loader may add to what it reads, and may find its file in a way that cannot be followed.
            result = self._result(function, arguments)
            return data if data and not (has_prompt(result) or additions(result)) else result
        if data:
            return data
        note_search(name, holder, owner, given, place)
        step = step_in(node, name, self._assigned, place)
        is_built = not is_method or name == "model_validate_json"
        if not ((is_built and is_plain_class(owner)) or has_prompt([owner, given])):
            note_unknown_call(name, holder, owner, given, step)
            self.unknown_calls.setdefault(name, place)
        if not has_prompt([owner, given]) and (reply := reply_after(name, owner, given, step)):
            self.added += additions([owner, given])
            return reply
        note_use(given)
        if is_method and name in names.GROWING:
            is_many = name == "extend" or any(each.kind == "spread" for each in listed)
            added = given if is_many else [given[1:] if name == "insert" else given]
            parts = [*added, owner] if name in ("insert", "unshift") else [owner, *added]
            self._set(called.parts[0], self._checked(joined([[], *parts]), node), scope)
            return UNKNOWN
        if (
            names.TEMPLATE_MAKER.fullmatch(name)
            and "template_format" not in arguments
            and _has_template(given)
        ):
            self.filled.setdefault("braces", place)
        if role := names.MESSAGE_CLASS.search(f"{holder}.{name}"):
            return [role[1], given]
        if "role" in arguments or name == "dict":
            return self._checked(arguments, node)
        name = "load" if name == "parse" and holder.upper() in ("JSON", "YAML") else name
        if name in names.FILLING and has_prompt(owner):
            blank = names.FILLING[name] or str(fullest(given[:1]))
            self.filled.setdefault(blank, place)
        if edited := edited_by(step, name, holder, owner, given):
            return edited
        if (value := builtin_result(name, owner, given)) is not None:
            return self._checked(value, node)
        self._hand_over(self._checked(arguments, node), name)
        self.added += additions(owner) if isinstance(owner, Addition) else []
        if names.sends(name) and has_prompt(given):
            return self._request(node, name, arguments, scope)
        return _UNREAD if names.instructs(name) and UNKNOWN not in given else UNKNOWN

    def _request(self, call: Node, function: str, arguments: Scope, scope: Scope) -> Reply:
        """Notes a call that sends the prompt, and gives its reply."""
        self.requests.append(request := Request(f"{self._path}:{call.line}"))
        request.note_call(function, call)
        request.note_input(arguments)
        request.settings = call_settings(function, call, self._assigned)
        with suppress(Computed):
            model = literal(stated_model(call) or NOTHING, self._assigned)
            request.model = model if isinstance(model, str) else None
        for each in stated_settings(call):
            request.note_setting(each.name, self._value(each, scope))
        return Reply(request.reading)

    def _hand_over(self, arguments: Any, function: str) -> None:
        """Notes what is given to a function whose code is not known. Any such function may call a model."""
        self.added += additions(arguments)
        if has_prompt(arguments) and not additions(arguments):
            self._calls_with_prompt += 1
            self.users.add(self._path)
            self._note_user()
            if names.sends(function) or "system" in texts(arguments):
                self._is_sent = True
                self.sending_alone |= set() if self._is_conditional else {self._path}

    def _note_user(self) -> None:
        for each in self._running:
            each.uses_prompt = True

    def _is_passed(self, value: Any) -> bool:
        """Fixed text in an argument may be a sample case, and is passed in only if it is a number or names a file."""
        return _is_no_sample(value) or (
            isinstance(value, str) and (value.isdecimal() or bool(self.file_at(value)))
        )

    def _result(self, function: Function, arguments: Scope | None = None) -> Any:
        """Follows a function."""
        if function.uses_prompt:
            self._note_user()
        known = {name: value for name, value in (arguments or {}).items() if self._is_passed(value)}
        known = known if len(self._running) < _DEEPEST else {}
        if function in self._running or (function.result is not None and not known):
            return function.result or UNKNOWN
        before = self._path, self._is_conditional, self._is_sent
        if not known:
            self._is_conditional = self._is_sent = False
        self._path, scope = function.path, function.scope | {_RESULT: UNKNOWN}
        self._running.append(function)
        *parameters, body = function.node.parts
        for at, each in enumerate(parameters):
            target, default = each.parts
            value = known.get(target.name, known.get(f"#{at}", self._value(default, scope)))
            self._set(target, value if self._is_passed(value) else UNKNOWN, own := Scope())
            scope |= own
        self._value(body, scope)
        self._running.pop()
        if "self" in function.scope:
            function.scope["self"] = fullest([scope["self"], function.scope["self"]])
        if not known:
            function.result = scope[_RESULT]
            self.added += additions(function.result)
        elif self._is_sent and not before[1] and not before[2]:
            self.sending_alone.add(before[0])
        self._path, self._is_conditional, self._is_sent = *before[:2], self._is_sent if known else before[2]
        return scope[_RESULT]


def _has_template(given: list[Any]) -> bool:
    """Whether LangChain fills the prompt in. It does not inside a finished message, whose content is a list here."""
    items = [item for each in given for item in (each if isinstance(each, list) else [each])]
    contents = [*items, *(part for item in items for part in members(item).values())]
    return any(isinstance(each, str) and PROMPT in each for each in contents)


def _is_no_sample(value: Any) -> bool:
    is_template = isinstance(value, str) and UNKNOWN in value and value != UNKNOWN
    return is_template or isinstance(value, Reply | Edited) or has_prompt(value) or bool(additions(value))
