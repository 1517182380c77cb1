"""`init --add`: one more entry under an existing config's `targets`. Every other byte of the file stays."""

import contextlib
import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from promptsearch import terminal, yaml_document
from promptsearch.config.project import Project, open_project
from promptsearch.config.root import NAME, Config
from promptsearch.config.target import TargetConfig
from promptsearch.errors import InputError
from promptsearch.evalset.loading import evalset_paths
from promptsearch.files import decode, project_of, saved_like, write_text
from promptsearch.init.answers import Answers, likely_evalsets, likely_prompts
from promptsearch.init.first_config import TEMPLATES, is_in_use, reply_limit, target_name, with_code_settings
from promptsearch.init.promptfoo import Imported, from_promptfoo
from promptsearch.init.workflows import as_yaml
from promptsearch.prompt.settings import REQUEST_FIELDS, stated_names, usual_name
from promptsearch.prompt.uses.requests import Request
from promptsearch.target import Target, load_target
from promptsearch.target_checks import check_target

EXAMPLES = 8
"""As in a first config without a proposer, whose search can only add examples."""


def add_target(config: Path, answers: Answers, name: str | None) -> None:
    """Adds the target. Files that do not load still get their entry: the cure is usually a key in it."""
    project, root = open_project(config), project_of(config)[0].root
    folder = (root / project.config_path).parent
    imported = from_promptfoo(answers, folder) if answers.evalset else Imported(answers)
    prompt, evalset = _with_unused_files(imported.answers, project, folder).paths(folder, root)
    entry: dict[str, Any] = {"prompt": prompt, "evalset": evalset, "evals": [{"type": "equals"}]}
    _refuse_twin(project, TargetConfig.model_validate(entry))
    name = _free_name(project, name, prompt)
    if models := _own_models(project, imported):
        entry["models"] = models
    if not (project.config.models.proposer or "proposer" in models):
        entry["max_examples"] = EXAMPLES

    old = config.read_bytes()
    text = _with_entry(
        decode(old, project.config_path), project.config_path, name, _fitted(project, name, entry)
    )
    write_text(config, saved_like(old, text).decode())
    terminal.say(f"added  the target `{name}` to {config}")


def _with_unused_files(answers: Answers, project: Project, folder: Path) -> Answers:
    """Fills in a prompt or an evalset that was not named, when just one is no target's yet."""
    targets = project.config.targets.values()
    used = {
        project.path(place).partition(":")[0] for each in targets for place in each.named_prompts.values()
    }
    used |= {path for each in targets for path in evalset_paths(project, each)}
    found = {}
    for kind, likely in (("prompt", likely_prompts), ("evalset", likely_evalsets)):
        if not getattr(answers, kind):
            unused = [path for path in likely(folder) if project.path(path) not in used]
            if len(unused) != 1:
                raise InputError(f"Name the new target's {kind} with --{kind}.")
            found[kind] = str(folder / unused[0])
    return replace(answers, **found)


def _refuse_twin(project: Project, new: TargetConfig) -> None:
    for name, each in project.config.targets.items():
        is_same_prompt = project.path(each.prompt) == project.path(new.prompt)
        if is_same_prompt and evalset_paths(project, each) == evalset_paths(project, new):
            raise InputError(f"{project.config_path}: `{name}` has this prompt and these cases. Name others.")


def _free_name(project: Project, given: str | None, prompt: str) -> str:
    taken = {name.casefold() for name in project.config.targets}  # A name becomes a folder's.
    if given is None:
        stem = target_name(prompt, project.config_path)
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in taken)
    if given.casefold() in taken:
        raise InputError(f"{project.config_path} has a target `{given}`. Give --target another name.")
    if not re.fullmatch(NAME, given):
        raise InputError("--target becomes part of a branch name: use letters, digits, - and _.")
    return given


def _own_models(project: Project, imported: Imported) -> dict[str, Any]:
    """The models that the options name. Unless they name a server too, it is that of the config's task model."""
    answers, shared = imported.answers, project.config.models.task
    models: dict[str, Any] = {"judge": dict(imported.judge)} if imported.judge else {}
    if shared and answers == Answers(answers.prompt, answers.evalset):
        return models
    names_server = answers.provider or answers.base_url or answers.api_key_env
    if shared and shared.base_url and not names_server:
        answers = replace(answers, **shared.model_dump(include={"provider", "base_url", "api_key_env"}))
    task, proposer = replace(answers, model=answers.model or (shared.model if shared else None)).models()
    if answers.model or names_server or not shared:
        steady = {"temperature": 0} if shared and shared.temperature == 0 else {}
        models["task"] = task | steady | dict(imported.task)
    return models | ({"proposer": proposer} if proposer else {})


def _fitted(project: Project, name: str, entry: dict[str, Any]) -> dict[str, Any]:
    """The entry with the template syntax that its prompt uses, and a task model that suits it."""
    for template in TEMPLATES:
        draft = entry if template == "jinja" else entry | {"template": template}
        with contextlib.suppress(InputError):
            target = _loaded(project, name, draft)
            draft = _with_fitting_task(target, draft)
            if target.no_examples:
                draft = {key: value for key, value in draft.items() if key != "max_examples"}
            check_target(target := _loaded(project, name, draft))
            if is_in_use(template, target):
                return draft
    return entry


def _with_fitting_task(target: Target, entry: dict[str, Any]) -> dict[str, Any]:
    """Gives the target a task model of its own where the shared one would cut its answers off or contradict it."""
    model = target.project.config.models_of(target.settings).task
    stated = model.model_dump(exclude_unset=True) if model else {}
    in_file = stated_names(target.prompt)
    task = {key: value for key, value in stated.items() if key not in in_file}
    if task == stated and "max_tokens" in task:
        task["max_tokens"] = max(task["max_tokens"], reply_limit(target).get("max_tokens", 0))
    if target.uses and (call := target.uses.roomiest) and "max_tokens" not in in_file:
        task = _as_called(task, call)
    task = with_code_settings(task, target)
    return entry if task == stated else entry | {"models": entry.get("models", {}) | {"task": task}}


def _as_called(task: Mapping[str, Any], call: Request) -> dict[str, Any]:
    """The model with this call's limit, and without the options that only another target's call has."""
    options = {
        name: value
        for name, value in task.get("options", {}).items()
        if usual_name(name) in call.settings or usual_name(name) not in REQUEST_FIELDS
    }
    fitted = {key: value for key, value in task.items() if key != "options"}
    return (
        fitted
        | ({"options": options} if options else {})
        | ({"max_tokens": call.max_tokens} if call.max_tokens else {})
    )


def _loaded(project: Project, name: str, entry: Mapping[str, Any]) -> Target:
    config: Config = project.config.model_copy(update={"targets": {name: TargetConfig.model_validate(entry)}})
    return load_target(replace(project, config=config), name)


def _with_entry(text: str, path: str, name: str, entry: Mapping[str, Any]) -> str:
    """The config's text with the entry after the last target, indented like it."""
    targets = yaml_document.child(yaml_document.compose(text, path), "targets")
    edited = _inserted(text, targets, name, entry) if isinstance(targets, yaml.MappingNode) else text
    expected = _data(text, path)
    expected["targets"] = {**expected["targets"], name: entry}
    with contextlib.suppress(InputError):
        if _data(edited, path) == expected:
            return edited
    raise InputError(
        f"{path}: `targets` is written in a way that cannot be added to. Add this under it yourself:\n"
        f"  {as_yaml(name)}: {as_yaml(entry)}"
    )


def _inserted(text: str, targets: yaml.MappingNode, name: str, entry: Mapping[str, Any]) -> str:
    key, last = targets.value[-1]
    if targets.flow_style:
        end = last.end_mark.index
        return f"{text[:end]}, {as_yaml(name)}: {as_yaml(entry)}{text[end:]}"
    lines, indent = text[: targets.end_mark.index].split("\n"), key.start_mark.column
    # Blank lines, and comments further left than the targets, belong to what follows.
    while not lines[-1].strip() or (lines[-1].lstrip().startswith("#") and lines[-1].index("#") < indent):
        lines.pop()
    above = "\n".join(lines)
    step = max(2, last.start_mark.column - indent) if not getattr(last, "flow_style", True) else 2
    added = [f"{as_yaml(name)}:", *(f"{' ' * step}{each}: {as_yaml(value)}" for each, value in entry.items())]
    return above + "".join(f"\n{' ' * indent}{line}" for line in added) + (text[len(above) :] or "\n")


def _data(text: str, path: str) -> Any:
    node = yaml_document.compose(text, path)
    return yaml_document.construct(node, path) if node else None
