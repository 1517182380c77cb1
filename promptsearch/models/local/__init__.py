"""The `local` provider: a Hugging Face instruct model run in this process, with no key and no server."""

from promptsearch.models.local.provider import LocalProvider

__all__ = ["LocalProvider"]
