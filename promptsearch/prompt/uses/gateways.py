"""Tells which model stands behind a name that the user chose: a LiteLLM alias, or a deployment on Azure."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from promptsearch.errors import InputError
from promptsearch.prompt.header import load_settings
from promptsearch.prompt.uses.model_names import has_any_model, has_model, is_same
from promptsearch.prompt.uses.production import Production
from promptsearch.prompt.uses.values import bounded, members, texts

_AZURE_CLIENT = re.compile(r"azure_?(chat)?openai|openai\.azure\.com|@ai-sdk/azure|api_type\W+azure")
_AZURE_PREFIX = re.compile(r"azure(_openai)?[/:]")
_FROM_ENVIRONMENT = "os.environ/"
"""How LiteLLM's config names a variable."""


class Gateways:
    """Holds the names in a project against the `measured` models."""

    def __init__(self, files: Production, measured: Collection[str]) -> None:
        self._files = files
        self._aliases = [each for path in files.config for each in _aliases_in(files, path)]
        self._measured = [*measured, *(model for name in measured for model in self._behind(name))]

    def is_measured(self, name: str) -> bool:
        """Whether it is a measured model, an alias of one, or a deployment that is named after one."""
        return any(
            is_same(each, measured) or (has_model(each, measured) and self._is_deployment(each))
            for each in (name, *self._behind(name))
            for measured in self._measured
        )

    def hides_model(self, name: str) -> bool:
        """Whether the project's files cannot tell which model answers to this name."""
        return any(
            each.startswith(_FROM_ENVIRONMENT) or (not has_any_model(each) and self._is_deployment(each))
            for each in self._behind(name) or [name]
        )

    def _behind(self, name: str) -> list[str]:
        return [model for alias, model in self._aliases if is_same(alias, name)]

    def _is_deployment(self, name: str) -> bool:
        has_provider = "/" in name or ":" in name
        return bool(_AZURE_PREFIX.match(name)) if has_provider else self._has_azure_client

    @cached_property
    def _has_azure_client(self) -> bool:
        """All the code is searched, since a client is often built far from its calls and handed to them."""
        likely = (path for path in self._files.code if "azure" in self._files.source(path).lower())
        return any(_AZURE_CLIENT.search(self._files.live_text(path).lower()) for path in likely)


def _aliases_in(files: Production, path: str) -> Iterator[tuple[str, str]]:
    """Each alias in a config of LiteLLM, with a model behind it."""
    if "litellm_params" in files.source(path):
        with suppress(InputError, RecursionError):
            yield from _aliases_under(bounded(load_settings(files.source(path), path)))


def _aliases_under(data: Any) -> Iterator[tuple[str, str]]:
    """The `model_list` may stand at any depth, as it does in the values of a Helm chart."""
    parts = members(data)
    # `base_model` says which model a deployment serves.
    model = members(parts.get("model_info")).get("base_model") or members(parts.get("litellm_params")).get(
        "model"
    )
    yield from ((alias, each) for alias in texts(parts.get("model_name")) for each in texts(model))
    for each in parts.values():
        yield from _aliases_under(each)
