"""Finds the names of models in a project's files, and tells whether two names are those of one model."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from promptsearch.prompt.uses.outline import Node, last_name, walk
from promptsearch.prompt.uses.production import Production
from promptsearch.prompt.uses.values import has_prompt, members, texts

_PROVIDER = re.compile(
    r"^.*/|^(openai|anthropic|azure\w*|ollama|google[\w-]*|groq):|^([a-z]+\.)+(?=[a-z]+\d*-)"
)
"""As in `openai/gpt-6`, `openai:gpt-6` and `us.anthropic.claude-haiku-4-5`."""
_RELEASE = re.compile(r"(?:[-@](20\d\d-?\d\d-?\d\d|[01]\d[0-3]\d|00\d)|[-:]latest|-0)?(?:-v\d:\d)?$")
_MODEL_KEY = re.compile(r"(?i)model|llm|deployment")
_SETTINGS_KEY = re.compile(r"(?i)config|settings|defaults?|options|param(eter)?s")
_FAMILIES = r"gpt|claude|gemini|gemma|llama|\w+[sx]tral|qwen|deepseek|grok|kimi|glm|smollm"
OTHER_JOB = re.compile("embed|whisper|tts|speech|transcri|image|moderat|rerank|tokeni|encoding|judge", re.I)
_CHAT_MODEL = re.compile(
    rf"(?i)(?!.*({OTHER_JOB.pattern}|\.[a-z]+$))(\S+[/:.-])?(o\d|({_FAMILIES})[-\d])\S*\b"
)
"""A `model` may as well be a car or a file, so only the known families count."""
_VALUE = re.compile(
    r"""(?:["'`]|(?:=|:-?|^\s*-|--model|ENV \w+)\s*)(\w[\w./:@-]*)(?=["'`](?!\s*:)|\s*(?:[,}\]]|$))"""
)
"""A word that is all of a string or of a setting. Prose is not, and nor is a key in a table of prices."""
_KINDS = "chat|reasoner|large|medium|small|pro|flash|sonnet|opus|haiku|latest"
_VERSION = re.compile(rf"(?i)\d(?!all)|-({_KINDS})\b")
"""What tells a model from a package such as `llama-index`."""
_ANY_MODEL = re.compile(
    rf"(?i)(?<![a-z\d])(o\d(?!\d)|({_FAMILIES})[-_]?([rvk]?\d|oss|(?!chat)({_KINDS})(?![a-z])))"
)
"""A family with its version, anywhere in a name. `gpt-triage` and `gpt-chat` have none."""
_SIBLING = r"\.\d|[-_](mini|nano|pro|turbo|codex|lite)(?![a-z])"
"""After a model's name, these make it another model's."""
_KEYWORDS = re.compile(r"""\b(keywords|tags)["']?\s*[:=]\s*\[[^\]]*""")


def is_chat_model(name: str) -> bool:
    """Whether it is of a known family."""
    return bool(_CHAT_MODEL.fullmatch(name))


def in_text(files: Production, measured: Collection[str]) -> Iterator[tuple[str, str]]:
    """What may be a model's name in any code or config, with its place."""
    starts = (re.split(r"[\W_]", _PROVIDER.sub("", each.casefold()))[0] for each in measured)
    hint = re.compile("|".join([_FAMILIES.replace(r"\w+[sx]", ""), r"o\d\b", *starts]))
    for path in files.with_settings:
        if not hint.search(files.source(path).lower()):
            continue
        text = _KEYWORDS.sub(lambda found: "\n" * found[0].count("\n"), files.live_text(path))
        for at, line in enumerate(text.split("\n"), 1):
            for found in _VALUE.finditer(line) if hint.search(line.lower()) else ():
                name, key = found[1], line[max(0, found.start() - 60) : found.start()]
                is_model = _MODEL_KEY.search(key) if len(name) <= len("o3") else _VERSION.search(name)
                if not OTHER_JOB.search(key) and (is_model or any(is_same(name, each) for each in measured)):
                    yield name, f"{path}:{at}"


def measured_in(files: Production, path: str, measured: Collection[str]) -> Iterator[tuple[str, str]]:
    """The measured models that a file gives to a call by position, where no key tells that they are models."""
    text = files.live_text(path)
    yield from (
        (name, path) for name in measured if re.search(rf"""[(,]\s*["']{re.escape(name)}["']\s*[,)]""", text)
    )


def in_code(node: Node, imported: Collection[str] | None = None) -> Iterator[tuple[str, int]]:
    """Each text under a name such as `model`, with its line. Of a module, only `imported` names are read."""
    if node.kind in ("pair", "set") and (value := node.parts[-1]).kind != "class":
        key = last_name(node.parts[0]) if node.kind == "set" else node.name
        is_model = _MODEL_KEY.search(key) or (key.isupper() and value.kind in ("text", "join"))
        is_used = imported is None or (key in imported and (is_model or value.kind != "function"))
        if not is_used or OTHER_JOB.search(key):
            return
        imported, inner = None, list(walk(value)) if is_model and value.kind != "function" else []
        # A text in capitals is the name of a variable of the environment.
        found = [each for each in inner if isinstance(each.value, str) and not each.value.isupper()]
        yield from ((each.value, each.line) for each in found)
    for each in node.parts:
        yield from in_code(each, imported)


def in_data(data: Any) -> list[str]:
    """The texts under a key such as `model` that stands nearest to the prompt. Other entries have their own."""
    parts = members(data)
    inner = [name for each in parts.values() if has_prompt(each) for name in in_data(each)]
    own = [each for key, each in parts.items() if _MODEL_KEY.search(key) and not OTHER_JOB.search(key)]
    shared = [in_data(each) for key, each in parts.items() if _SETTINGS_KEY.fullmatch(key)]
    return inner or texts([each for each in own if not has_prompt(each)] + shared)


def is_same(one: str, other: str) -> bool:
    """A provider's prefix does not matter. Nor does a date, unless both names have one."""
    (name, date), (other_name, other_date) = _name_and_date(one), _name_and_date(other)
    return name == other_name and (date == other_date or not (date and other_date))


def has_model(label: str, model: str) -> bool:
    """Whether a name that a user chose has this model's in it, as `prod-gpt6luna-eu` has `gpt-6-luna`."""
    (name, date), label_date = _name_and_date(model), _name_and_date(label)[1]
    spelt = r"[\W_]?".join(name)
    is_in_label = re.search(rf"(?<![a-z\d]){spelt}(?![a-z\d]|{_SIBLING})", label.casefold())
    return bool(is_in_label) and (date == label_date or not (date and label_date))


def has_any_model(label: str) -> bool:
    """Whether a name that a user chose plainly has that of a model in it."""
    return bool(_ANY_MODEL.search(label))


@cache
def _name_and_date(written: str) -> tuple[str, str]:
    name, date, *_ = _RELEASE.split(_PROVIDER.sub("", written.casefold()), maxsplit=1)
    return re.sub(r"[\W_]", "", name), (date or "").replace("-", "")
