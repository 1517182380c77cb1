"""Tells which evals check the form of a conversation's replies, and so hold for each of them."""

import re

from promptsearch.config.evals import TEMPLATE_TAG, EvalConfig

ONLY_THE_LAST = "the last reply passes, and an earlier one does not"
"""Starts the reason of such an eval, unless it states which `replies` it is for."""

_WHOLE_TEXT = re.compile(r"(\(\?[^m:)]+\))?(\^|\\A).*(\$|\\[Zz])", re.DOTALL)


def checks_form(config: EvalConfig, *, is_shared: bool) -> bool:
    """Whether it asks for JSON, or for a start or a whole text that `is_shared` by all cases."""
    if config.negated or config.extract:
        return False
    if config.kind in ("is-json", "contains-json"):
        return True
    if not (is_shared and isinstance(config.value, str)) or TEMPLATE_TAG.search(config.value):
        return False
    return config.kind == "starts-with" or (
        config.kind == "regex" and _WHOLE_TEXT.fullmatch(config.value) is not None
    )
