"""A first `search.yaml`, fitted to the prompt, the cases and the models."""

import contextlib
import math
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from promptsearch.budget.plan import DEFAULT_BUDGET, make_plan
from promptsearch.call_checks import unmeasured_settings
from promptsearch.config.project import Project
from promptsearch.config.root import Config
from promptsearch.errors import InputError
from promptsearch.files import project_of
from promptsearch.init.answers import Answers, base_branch
from promptsearch.init.grading import fitted_to_cases
from promptsearch.init.promptfoo import from_promptfoo
from promptsearch.init.workflows import render
from promptsearch.models.habits import likely_fixes_temperature, likely_reasons
from promptsearch.models.model import connect
from promptsearch.prompt.settings import stated_names
from promptsearch.prompt.tokens import count_tokens
from promptsearch.target import Target, load_target
from promptsearch.target_checks import check_target

_GENERIC_NAMES = {"prompt", "prompts", "system", "system-prompt", "system_prompt", "search"}
_UNLIMITED = {"calls": 10**12, "minutes": 1}  # For a draft, so that planning never refuses it as too small.
TEMPLATES = ("jinja", "dollar", "format", "handlebars", "mustache")
"""In the order tried. `${name}` holds a `{name}`, so `dollar` comes before `format`."""
ANSWER_STEP = 256
"""Room for an answer comes in these steps, so that a label wrapped in a few sentences is whole."""
REASONING_ROOM = 2048
"""Ample for a short task. `doctor` and `run` say so when it is not."""


def first_config(config: Path, answers: Answers) -> str:
    """Drafts the config's text. Files that do not load still get one: the cure is usually a key in it."""
    tree, config_path = project_of(config)
    folder = (tree.root / config_path).parent
    imported = from_promptfoo(answers, folder)
    prompt, evalset = imported.answers.paths(folder, tree.root)
    task, proposer = imported.answers.models()
    task |= imported.task
    name, base = target_name(prompt, config_path), base_branch(tree.root)
    pool = answers.pool(folder, tree.root)
    values: dict[str, object] = {
        "name": name,
        "prompt": prompt,
        "evalset": evalset,
        "proposer": proposer,
        "judge": answers.judge_settings() or imported.judge,
        "criteria": answers.criteria,
        "unlabelled": None if pool == evalset else pool,
        "without_holdout": False,
    }

    def draft(template: str, fitted: Mapping[str, int], budget: Mapping[str, float]) -> str:
        added = {key: value for key, value in fitted.items() if key not in task}
        return render("search.yaml", **values, task=task | added, base=base, template=template, budget=budget)

    def load(template: str, fitted: Mapping[str, int]) -> Target:
        settings = Config.model_validate(yaml.safe_load(draft(template, fitted, _UNLIMITED)))
        return load_target(Project(tree, config_path, settings), name)

    steady = {} if likely_fixes_temperature(str(task["model"])) else {"temperature": 0}
    for template in TEMPLATES:
        with contextlib.suppress(InputError):
            target = load(template, {})
            check_target(target)
            if is_in_use(template, target):
                values |= fitted_to_cases(target)
                in_file = stated_names(target.prompt)
                fitted = {
                    key: value for key, value in (steady | reply_limit(target)).items() if key not in in_file
                }
                task |= with_code_settings(task, load(template, fitted))
                return draft(template, fitted, _budget(load(template, fitted)))
    return draft("jinja", steady, {key: int(cap) for key, cap in DEFAULT_BUDGET if key != "usd"})


def is_in_use(template: str, target: Target) -> bool:
    """Whether it is the default syntax, or one that the prompt's variables or the project's code call for."""
    is_formatted = template == "format" and target.uses is not None and "braces" in target.uses.filled
    return template == "jinja" or bool(target.prompt.variables) or is_formatted


def reply_limit(target: Target) -> dict[str, int]:
    """The `max_tokens` of the project's call, or one that fits the answers. Rate limits count it, used or not."""
    if target.uses and (call := target.uses.roomiest) and call.max_tokens:
        return {"max_tokens": call.max_tokens}
    task, seen = target.models.task, (*target.evalset.tuning, *target.evalset.validation)
    lengths = [count_tokens(answer) for case in seen for answer in case.expected]
    if not (task and any(lengths)) or task.provider == "local":
        return {}
    room = REASONING_ROOM if likely_reasons(task.model) else 0
    return {"max_tokens": math.ceil(2 * max(lengths) / ANSWER_STEP) * ANSWER_STEP + room}


def with_code_settings(task: Mapping[str, Any], target: Target) -> dict[str, Any]:
    """A task model's config with the settings that the project's own call states."""
    needed = unmeasured_settings(target)
    options = task.get("options", {}) | needed.pop("options", {})
    return {**task, **needed} | ({"options": options} if options and task["provider"] != "local" else {})


def target_name(prompt: str, config_path: str) -> str:
    """Names the target after its prompt, or else its config: all of a repository's targets share one ledger."""
    path, config = PurePosixPath(prompt.partition(":")[0]), PurePosixPath(config_path)
    names = (
        re.sub(r"[^a-z0-9_]+", "-", each.lower())[:40].strip("-_")
        for each in (path.stem, path.parent.name, config.stem, config.parent.name)
    )
    return next((name for name in names if name and name not in _GENERIC_NAMES), "default")


def _budget(target: Target) -> dict[str, int]:
    """The default budget, or for a large evalset twice the least that a search needs."""
    if not target.evalset.seen:
        return {key: int(cap) for key, cap in DEFAULT_BUDGET if key != "usd"}
    models = {role: connect(role, model) for role, model in target.models if model}
    seeds = target.project.config.search.seeds
    plan = make_plan(target, models, "whole", seeds, seeds)
    needed = {"calls": math.ceil(2 * plan.minimum.calls / 1000) * 1000, "usd": 2 * plan.minimum.usd}
    caps = {key: math.ceil(max(cap, needed.get(key, 0))) for key, cap in DEFAULT_BUDGET}
    return {key: cap for key, cap in caps.items() if key != "usd" or plan.priced}
