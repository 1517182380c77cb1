"""The plain string operations of both languages, such as `strip` and `split`, and what they make of a text."""

from typing import Any, NamedTuple

import regex

_METHODS = {
    *("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "capitalize", "replace", "slice"),
    *("removeprefix", "removesuffix", "split", "rsplit", "splitlines", "partition", "rpartition"),
}
_TWINS = {
    **{
        "trim": "strip",
        "trimStart": "lstrip",
        "trimEnd": "rstrip",
        "replaceAll": "replace",
        "substring": "slice",
    },
    **{"toLowerCase": "lower", "toLocaleLowerCase": "lower", "toUpperCase": "upper"},
}
_SECONDS = 1
"""For a pattern on one reply."""


class Pattern(NamedTuple):
    """A regular expression, with JavaScript's flags."""

    source: str
    flags: str


class Step(NamedTuple):
    """A method of Python's `str`, `slice`, `join`, or `at` for an index."""

    name: str
    arguments: tuple[Any, ...] = ()
    place: str = ""


Chain = tuple[Step, ...]
UNREAD = Step("")
"""Any other operation."""


def step_of(name: str, arguments: list[Any], *, is_python: bool) -> Step:
    """The step that a method takes with these literal arguments."""
    if any(isinstance(each, list | dict) for each in arguments):
        return UNREAD
    if name in ("pop", "shift", "at", "charAt"):
        return Step("at", tuple(arguments) or (-1 if name == "pop" else 0,))
    if not is_python and name == "replace":
        arguments = [*arguments, 1]
    elif not is_python and name == "split":
        arguments = arguments[:1]  # Its limit only drops later items.
    name = _TWINS.get(name, name)
    return Step(name, tuple(arguments)) if name in _METHODS else UNREAD


def only_trims(chain: Chain) -> bool:
    """Whether it is known to change nothing but the white space at the ends."""
    return all(step is UNREAD or (step.name.endswith("strip") and not step.arguments) for step in chain)


def applied(chain: Chain, text: str) -> str | None:
    """What the known steps make of a text: nothing if the code would fail, and None if that cannot be told."""
    value: Any = text
    try:
        for step in chain:
            value = value if step is UNREAD else _after(step, value)
    except IndexError:
        return ""
    except (AttributeError, TypeError, ValueError, TimeoutError, regex.error):
        return None
    return value.strip() if isinstance(value, str) else None


def _after(step: Step, value: Any) -> Any:
    match step.name, step.arguments:
        case "at", [index]:
            return value[index]
        case "join", [gap]:
            return gap.join(value)
        case "slice", bounds:
            return value[slice(*(*bounds, None, None)[:3])]
        case name, [Pattern(source, flags), *others]:
            pattern = regex.compile("".join(f"(?{flag})" for flag in flags if flag in "ims") + source)
            if name == "split":
                return pattern.split(value, timeout=_SECONDS)
            new = regex.sub(r"\$(\d)", r"\\\1", others[0])
            return pattern.sub(new, value, count=0 if "g" in flags else 1, timeout=_SECONDS)
    return getattr(value, step.name)(*step.arguments)
