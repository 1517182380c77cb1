"""Which template syntax a prompt file is in, when the file itself tells."""

import re

from promptsearch.config.target import Syntax
from promptsearch.prompt.formats.role_marks import split_header

_BY_SUFFIX: dict[str, Syntax] = {".handlebars": "handlebars", ".hbs": "handlebars", ".mustache": "mustache"}
_HANDLEBARS_TAG = re.compile(r"\{\{(?:[#/>!~]|\s*(?:role|json|media|section) +[\w\"'@])")
_DOTPROMPT_KEY = re.compile(r"^(?:model|config|input|output):", re.MULTILINE)
_JINJA_TAG = re.compile(r"\{%-?\s*(?:for|if|set|include)\b|\{\{[^{}]*\|[^{}]*\}\}")
_STATES_MUSTACHE = re.compile(r"^template:(?:.*\n[ \t])*.*\bmustache\b", re.MULTILINE)


def dialect_of(text: str, suffix: str, configured: Syntax) -> Syntax:
    """The syntax to read `text` in. A `template` other than the default is always obeyed."""
    if configured != "jinja":
        return configured
    suffix = suffix.lower()
    front_matter, body = split_header(text)
    if suffix == ".prompty" and _STATES_MUSTACHE.search(front_matter):
        return "mustache"
    # Dotprompt is not the only use of this suffix.
    if suffix == ".prompt":
        looks_like_it = _DOTPROMPT_KEY.search(front_matter) and not _JINJA_TAG.search(body)
        return "handlebars" if looks_like_it or _HANDLEBARS_TAG.search(body) else "jinja"
    return _BY_SUFFIX.get(suffix, "jinja")
