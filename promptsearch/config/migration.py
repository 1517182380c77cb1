"""The config as a migration's pull request leaves it: `migrate_to` becomes `task`."""

import re

import yaml

from promptsearch import yaml_document
from promptsearch.config.project import Project
from promptsearch.config.root import Config
from promptsearch.errors import InputError
from promptsearch.files import read_bytes, read_text, saved_like


def migrated_config(project: Project, target: str) -> bytes:
    """The config file with the target's `migrate_to` as its `task`, and its comments and layout kept."""
    path = project.config_path
    text = read_text(project.tree, path)
    node = yaml_document.compose(text, path)
    for key in ("targets", target, "models"):
        node = yaml_document.child(node, key)
    entries = node.value if isinstance(node, yaml.MappingNode) else []
    pairs = {key.value: (key, value) for key, value in entries}
    edits = [
        (key.start_mark.index, key.end_mark.index, "task") for key, _ in entries if key.value == "migrate_to"
    ]
    if old := pairs.get("task"):
        edits.append((*_entry_span(text, *old), ""))
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    if _parsed(text, path) != _expected(project.config, target):
        raise InputError(
            f"{path}: targets.{target}.models cannot be edited on its own, because of a YAML anchor or merge. "
            "Write it out in full."
        )
    return saved_like(read_bytes(project.tree, path), text)


def _entry_span(text: str, key: yaml.Node, value: yaml.Node) -> tuple[int, int]:
    """Where an entry starts and ends: with its comma, or with its whole lines if it has them to itself."""
    while isinstance(value, yaml.CollectionNode) and not value.flow_style:
        value = value.value[-1][1] if isinstance(value, yaml.MappingNode) else value.value[-1]
    start, end = key.start_mark.index, value.end_mark.index
    line_start = start - key.start_mark.column
    if not text[line_start:start].strip() and (rest := re.match(r",?[ \t]*(#.*)?(\n|\Z)", text[end:])):
        return line_start, end + rest.end()
    return start, len(text) - len(text[end:].lstrip(", "))


def _parsed(text: str, path: str) -> Config | None:
    try:
        node = yaml_document.compose(text, path)
        return Config.model_validate(yaml_document.construct(node, path)) if node else None
    except (InputError, ValueError):
        return None


def _expected(config: Config, target: str) -> Config:
    """What the edited file must parse to."""
    data = config.model_dump(exclude_unset=True)
    models = data["targets"][target]["models"]
    models["task"] = models.pop("migrate_to")
    return Config.model_validate(data)
