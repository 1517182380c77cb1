"""The settings that a call states as literals and that can change a reply, in the names of OpenAI's API."""

import re
from contextlib import suppress
from typing import Any

from promptsearch.prompt.settings import REQUEST_FIELDS, usual_name
from promptsearch.prompt.uses.literals import Assigned, Computed, literal, resolved
from promptsearch.prompt.uses.outline import Node

_API_CALLS = {"create", "acreate", "parse", "stream"}
_PASSED_OVER = re.compile(
    r"model|messages|system|max_tokens|n|best_of|seed|user|store|name|tags|betas|usage|service_tier|\w+_id(entifier)?"
    r"|format|keep_alive|\w*(stream|timeout|retries|header|query|metadata|cache|logprobs|api_|trace|telemetry)\w*"
)
"""These cannot change a reply, or have a check of their own."""
_BODIES = {"json", "body", "data", "extra_body"}
_HOLDS_SETTINGS = re.compile(r"reasoning|openai|anthropic|\w*(options|config|settings|kwargs)")


def call_settings(function: str, call: Node, assigned: Assigned) -> dict[str, Any]:
    """Every field of a request to the API counts. Of a library's arguments, only those with such a name do."""
    found: dict[str, Any] = {}

    def read(node: Node, holder: str, *, takes_any: bool) -> None:
        is_api = function in _API_CALLS or holder in _BODIES
        takes_any = takes_any or (is_api and any(each.name == "messages" for each in node.parts))
        for each in node.parts:
            inner = resolved(each.parts[0] if each.kind in ("pair", "spread") else each, assigned)
            name = usual_name(each.name) if each.kind == "pair" else ""
            name = "reasoning_effort" if (holder, name) == ("reasoning", "effort") else name
            if each.kind == "spread" and inner.kind != "record" and node.kind == "record":
                found.clear()  # What is unpacked may set them anew.
            elif not name and inner.kind == "record":
                read(inner, holder, takes_any=takes_any)
            elif name in _BODIES or (
                _HOLDS_SETTINGS.fullmatch(name) and (name == "options" or not takes_any)
            ):
                read(inner, name, takes_any=name == "extra_body")
            elif name and (takes_any or name in REQUEST_FIELDS) and not _PASSED_OVER.fullmatch(name):
                if name.startswith("tool") and not takes_any and inner.kind in ("list", "record"):
                    continue  # Each library writes these in its own form.
                with suppress(Computed):
                    found[name] = literal(inner, assigned)

    read(call, "", takes_any=False)
    return found
