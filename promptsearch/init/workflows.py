"""Fills the templates, and lists the files that put a project on GitHub."""

import math
import re
import shlex
from collections.abc import Sequence

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from promptsearch.config.models import ModelConfig
from promptsearch.config.project import Project
from promptsearch.errors import InputError
from promptsearch.evalset.images import FILE_NAME
from promptsearch.evalset.reading import files_read
from promptsearch.init.source import Source
from promptsearch.target import Target

WORKFLOWS = ("search", "verify", "eval", "close-stale")
EXTRAS = {"local", "gepa"}  # Each is named like the provider or algorithm that needs it.


def workflow_files(project: Project, source: Source) -> dict[str, str]:
    """The text of each workflow, by its path from the repository's root."""
    config, path = project.config, project.config_path
    if not re.fullmatch(r"[\w ./+-]+", path):
        raise InputError(f"{path}: a workflow cannot name this path. Use letters, digits, spaces and ./+-_")
    in_use = {config.search.algorithm, *(model.provider for model in models_of(project))}
    signs_in = any(model.token_credential for model in models_of(project))
    values = {
        "base": as_yaml(config.pull_request.base),
        "config": "" if path == "search.yaml" else f" --config {shlex.quote(path)}",
        "keys": secret_names(project),
        "signs_in": signs_in,
        "plain": source.requirement(),
        "full": source.requirement(in_use & EXTRAS | ({"azure"} if signs_in else set())),
    }
    names = (f"promptsearch-{name}.yml" for name in WORKFLOWS)
    return {f".github/workflows/{name}": render(name, **values) for name in names}


def models_of(project: Project) -> list[ModelConfig]:
    config = project.config
    in_use = (
        models for target in config.targets.values() for models in (config.models_of(target), target.models)
    )
    return [model for models in in_use for _, model in models if model]


def secret_names(project: Project) -> list[str]:
    """The variables that the models read. Each comes from the repository secret of the same name."""
    names: set[str | None] = set()
    for model in models_of(project):
        names |= {model.key_variable, *model.header_variables}
        if model.provider == "azure" and not model.base_url:
            names.add("AZURE_OPENAI_ENDPOINT")
    return sorted(filter(None, names))


def attribute_lines(targets: Sequence[Target]) -> list[str]:
    """The `.gitattributes` lines that make an application on Windows send the very text that was measured."""
    patterns = [
        _pattern(location.folder, "/**") if location.folder else _pattern(location.path)
        for target in targets
        for location in target.places.by_name.values()
    ]
    cases = (path for each in targets for path in files_read(each.evalset))
    patterns += [_pattern(path) for path in cases if not FILE_NAME.fullmatch(path)]
    return [f"{pattern} text=auto eol=lf" for pattern in dict.fromkeys(patterns)]


def _pattern(path: str, ending: str = "") -> str:
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path).replace(" ", "[[:space:]]") + ending


def render(template: str, /, **values: object) -> str:
    """Fills a template. The delimiters are not Jinja's usual ones, which workflows use themselves."""
    environment = Environment(
        loader=PackageLoader("promptsearch.init"),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    environment.filters["yaml"] = as_yaml
    return environment.get_template(f"{template}.j2").render(values)


def as_yaml(value: object) -> str:
    """Writes a value as one line of YAML, quoted wherever YAML would read it as something else."""
    listed = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return listed.strip()[1:-1]
