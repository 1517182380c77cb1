"""A model's files, from a folder or from the Hugging Face hub."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

from promptsearch import terminal
from promptsearch.errors import InputError, ServiceError

CURE = "Use a Llama or Qwen2 instruct model in safetensors form, such as HuggingFaceTB/SmolLM2-360M-Instruct."


class ModelFiles:
    """Downloads each file when asked, so a model that cannot run is refused before its weights arrive."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._folder = Path(model).expanduser()
        self._commit: str | None = None
        self._on_hub = not self._folder.is_dir()
        if self._on_hub:
            # The cache names a snapshot's folder after its commit, which pins every later file.
            self._commit = self.require("config.json").parent.name

    @property
    def version(self) -> str:
        return f"{self.model}@{self._commit}" if self._on_hub else self.model

    def find(self, name: str) -> Path | None:
        if self._on_hub:
            return self._download(name)
        path = self._folder / name
        return path if path.is_file() else None

    def require(self, name: str) -> Path:
        if path := self.find(name):
            return path
        raise InputError(f"The model `{self.model}` has no {name}. {CURE}")

    def settings(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self.require(name).read_bytes()))

    def weights(self) -> list[Path]:
        index = "model.safetensors.index.json"
        if not self.find("model.safetensors") and self.find(index):
            return [self.require(name) for name in sorted(set(self.settings(index)["weight_map"].values()))]
        return [self.require("model.safetensors")]

    def _download(self, name: str) -> Path | None:
        try:
            if self._commit and (known := try_to_load_from_cache(self.model, name, revision=self._commit)):
                # The cache also remembers which files a commit lacks, so a second run works offline.
                return Path(known) if isinstance(known, str) else None
            if name.endswith(".safetensors"):  # The hub's own progress bar shows only on a terminal.
                terminal.note(f"Downloading {name} of {self.model}")
            return Path(hf_hub_download(self.model, name, revision=self._commit))
        except Exception as error:  # The hub's transports share no base class.
            status = _status(error)
            if status == 404 and self._commit:
                return None
            if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
                raise InputError(
                    f"The model `{self.model}` is neither a folder nor an open model with a {name} on the "
                    "Hugging Face hub. Check the name; for a private or gated model, set HF_TOKEN."
                ) from error
            raise ServiceError(
                f"Could not download {name} of `{self.model}` ({status or type(error).__name__}). Check the "
                "connection and the free disk space and run again, or name a folder that holds the model."
            ) from error


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an error. A mirror's plain 404 arrives wrapped as a connection fault."""
    if isinstance(error, errors.HfHubHTTPError):
        return error.response.status_code
    return _status(error.__cause__) if error else None
