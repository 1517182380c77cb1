"""Takes a first config's prompt, models and cases from a promptfoo config.

That file becomes the evalset, so its tests and default assertions are read from it on every run.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from promptsearch import terminal, yaml_document
from promptsearch.config.evals import FILE
from promptsearch.config.models import ModelConfig
from promptsearch.config.section import as_list
from promptsearch.errors import InputError
from promptsearch.files import Folder, read_text
from promptsearch.init.answers import Answers

_NAME = re.compile(r"promptfooconfig\.(ya?ml|json)")
_PROMPT_FILE = re.compile(r"[^\s{}]+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:\w+)?")
_OTHER_APIS = (
    "completion",
    "responses",
    "assistant",
    "embedding",
    "embeddings",
    "image",
    "realtime",
    "agents",
)
# Services that speak OpenAI's API, each with its address and the variable that holds its key.
_LIKE_OPENAI = {
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "ollama": ("http://localhost:11434/v1", None),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "togetherai": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
}
_PROVIDER = re.compile(
    rf"(openai|anthropic|azure|{'|'.join(_LIKE_OPENAI)})(?:(?<=azure)openai)?:(?:(?:chat|messages):)?(.+)"
)
_SETTINGS = {
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "num_predict": "max_tokens",
    "apiBaseUrl": "base_url",
    "apiKeyEnvar": "api_key_env",
    "apiVersion": "api_version",
}
# Fields of the request, which promptfoo passes on under the same name.
_OPTIONS = re.compile(
    r"top_[pk]|seed|stop|stop_sequences|(frequency|presence)_penalty|response_format|tools|tool_choice"
    r"|reasoning_effort|verbosity|thinking"
)
# None changes a reply. A key is never copied: it belongs in the environment.
_UNUSED = ("apiKey", "apiKeyRequired", "organization", "cost", "inputCost", "outputCost", "maxRetries")


@dataclass(frozen=True)
class Imported:
    """The answers, completed from a promptfoo config, and the settings that no option of `init` holds."""

    answers: Answers
    task: Mapping[str, Any] = field(default_factory=dict)
    judge: Mapping[str, Any] | None = None


def from_promptfoo(answers: Answers, folder: Path) -> Imported:
    """Fills in what the options leave open, if there is a promptfoo config in or below `folder`."""
    file = _find(answers, folder)
    if file is None:
        return Imported(answers)
    config = _document(file)
    if not isinstance(config, dict):
        raise InputError(f"{file}: this is not a promptfoo config. Name your cases with --evalset.")
    terminal.say(f"read   {file}")
    answers = replace(answers, evalset=str(file), prompt=answers.prompt or _prompt(config, file))
    judge = _judge(config, file, answers)
    provider = _task_provider(config, file, answers.model)
    if provider is None:
        return Imported(answers, judge=judge)
    settings = _settings(provider, file, answers, "--model")
    given = {key: settings.get(key) for key in ("provider", "model", "base_url", "api_key_env")}
    return Imported(replace(answers, **given), settings, judge)


def _find(answers: Answers, folder: Path) -> Path | None:
    if answers.evalset:
        return Path(answers.evalset) if _NAME.fullmatch(Path(answers.evalset).name) else None
    found = [path for path in Folder(folder).files(".") if _NAME.fullmatch(PurePosixPath(path).name)]
    paths = [os.path.relpath(folder / path) for path in [each for each in found if "/" not in each] or found]
    if len(paths) > 1:
        raise InputError(
            f"There are {len(paths)} promptfoo configs, such as {paths[0]}. Name one with --evalset."
        )
    return Path(paths[0]) if paths else None


def _document(file: Path) -> Any:
    node = yaml_document.compose(read_text(Folder(Path()), str(file)), str(file))
    return yaml_document.construct(node, str(file)) if node else None


def _prompt(config: Mapping[str, Any], file: Path) -> str | None:
    """The path of the config's one prompt, as --prompt takes it."""
    written = config.get("prompts") or []
    if isinstance(written, dict):  # paths, each with its label
        written = list(written)
    keys = ["prompts"] if isinstance(written, str) else [f"prompts.{n}" for n, _ in enumerate(written)]
    paths = [_prompt_path(each, key, file) for each, key in zip(as_list(written), keys, strict=True)]
    if len(paths) > 1:
        raise InputError(f"{file}: it compares {', '.join(paths)}. Name the one in use with --prompt.")
    if paths:
        _check_is_one_template(paths[0], file)
    return paths[0] if paths else None


def _prompt_path(entry: Any, key: str, file: Path) -> str:
    if isinstance(entry, dict):
        if entry.get("config"):
            raise InputError(f"{file}: `{key}.config` is not read. Move it to the provider's `config`.")
        name = "raw" if "raw" in entry else "id"
        entry, key = entry.get(name), f"{key}.{name}"
    text = str(entry)
    if text.startswith(FILE) or _PROMPT_FILE.fullmatch(text):
        return os.path.normpath(file.parent / text.removeprefix(FILE))
    if re.match(r"\s*(\[\s*\{|- role:|\w+://|exec:)", text):
        raise InputError(
            f"{file}: `{key}` is a list of messages, an address or a command. Save the prompt in a file of its "
            "own, and name it with --prompt."
        )
    return f"{file}:{key}"


def _check_is_one_template(path: str, file: Path) -> None:
    if re.search(r"\.(py|[cm]?[jt]s|csv|jsonl)(:\w+)?$|\*", path):
        raise InputError(
            f"{file}: {path} is code, or holds several prompts. Name one template with --prompt."
        )
    if path.endswith(".txt"):
        prompts = re.split(r"^[ \t]*---[ \t]*$", read_text(Folder(Path()), path), flags=re.MULTILINE)
        if len(prompts) > 1:
            raise InputError(
                f"{path}: promptfoo reads a `---` line as the start of another prompt. Save the one in use in a "
                "file of its own, and name it with --prompt."
            )


def _task_provider(config: Mapping[str, Any], file: Path, model: str | None) -> dict[str, Any] | None:
    """The provider that runs the prompt, or None when `model` is one that the config does not have."""
    providers = [_provider(each, file) for each in as_list(config.get("providers") or [])]
    if model:
        providers = [each for each in providers if f":{each['id']}".endswith(f":{model}")]
    if len(providers) > 1:
        names = ", ".join(each["id"] for each in providers)
        raise InputError(f"{file}: it compares {names}. Name the one in use with --model, or keep only that.")
    return providers[0] if providers else None


def _judge(config: Mapping[str, Any], file: Path, answers: Answers) -> dict[str, Any] | None:
    """The settings of the model that `defaultTest` names for grading."""
    defaults = _loaded(config.get("defaultTest"), file)
    options = defaults.get("options") if isinstance(defaults, dict) else None
    grader = options.get("provider") if isinstance(options, dict) else None
    if isinstance(grader, dict) and grader.keys() & {"text", "embedding"}:
        grader = grader.get("text")
    if not grader:
        return None
    try:
        return _settings(_provider(grader, file), file, Answers(base_url=answers.base_url), "`models.judge`")
    except InputError as error:
        terminal.note(f"note: {error}")
        return None


def _provider(entry: Any, file: Path) -> dict[str, Any]:
    """One provider, in any of its written forms, as a mapping with an `id`."""
    entry = _loaded(entry, file)
    if not isinstance(entry, dict):
        return {"id": str(entry)}
    if len(entry) == 1 and isinstance(inner := next(iter(entry.values())), dict):
        return inner | {"id": str(next(iter(entry)))}
    return entry | {"id": str(entry.get("id"))}


def _settings(provider: Mapping[str, Any], file: Path, answers: Answers, cure: str) -> dict[str, Any]:
    """A provider as an entry of `models`. What the options say of how to reach it wins."""
    found = _PROVIDER.fullmatch(provider["id"])
    if found is None or found[2].partition(":")[0] in _OTHER_APIS:
        kind = re.sub(r"://.*", "://...", provider["id"])  # an address may hold a secret
        raise InputError(
            f"{file}: the provider `{kind}` is not one that is read. Name the model with {cure}."
        )
    config = dict(provider.get("config") or {})
    settings: dict[str, Any] = {"provider": found[1], "model": found[2]}
    if found[1] in _LIKE_OPENAI:
        base_url, key = _LIKE_OPENAI[found[1]]
        # A service's key is never sent to another address.
        is_elsewhere = answers.base_url or config.keys() & {"apiHost", "apiBaseUrl"}
        settings |= {"provider": "openai", "base_url": base_url}
        settings |= {"api_key_env": key} if key and not is_elsewhere else {}
    if host := config.pop("apiHost", None):
        settings["base_url"] = f"https://{host}" + ("/v1" if found[1] == "openai" else "")
    options = dict(config.pop("passthrough", None) or {})
    unread = ["transform"] if "transform" in provider else []
    for key, value in config.items():
        if key in _SETTINGS:
            settings[_SETTINGS[key]] = value
        elif _OPTIONS.fullmatch(str(key)):
            options[key] = _loaded(value, file)
        elif key not in _UNUSED:
            unread.append(str(key))
    if unread:
        problem = f"{file}: `{provider['id']}` has settings that are not read: {', '.join(unread)}."
        if not answers.model:
            raise InputError(f"{problem} To go on without them, name the model with {cure}.")
        terminal.note(f"note: {problem} If they change replies, add them to the model's `options`.")
    given = {key: getattr(answers, key) for key in ("provider", "base_url", "api_key_env")}
    settings |= {key: value for key, value in (given | {"options": options}).items() if value}
    try:
        ModelConfig.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"])) or "config"
        raise InputError(f"{file}: `{provider['id']}` gives no valid `{key}`: {fault['msg']}") from None
    return settings


def _loaded(value: Any, file: Path) -> Any:
    """`value`, with the content of each JSON or YAML file that it names in that name's place."""
    if isinstance(value, str) and value.startswith(FILE) and value.endswith((".json", ".yaml", ".yml")):
        return _document(file.parent / value.removeprefix(FILE))
    if isinstance(value, dict):
        return {key: _loaded(each, file) for key, each in value.items()}
    return [_loaded(each, file) for each in value] if isinstance(value, list) else value
