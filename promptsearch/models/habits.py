"""What can be told of a model's ways from its name, or from the record of a reply."""

import re

_REASONS = re.compile(
    r"(?<![a-z])(gpt-([5-9]|oss)|o[134](?!\d)|claude-(?!3|\w+-4-[0-6])|gemini-(2\.5|[3-9])|grok-[4-9]"
    r"|qwen-?[3-9]|qwq|deepseek|glm-|kimi|magistral|minimax|thinking|reason)"
)
_FIXED_TEMPERATURE = re.compile(r"(?<![a-z])(gpt-[5-9]|o[134](?!\d)|claude-(?!3|\w+-4-[0-6])|gemini-[3-9])")


def likely_reasons(name: str) -> bool:
    """Whether a model of this name thinks before it answers, which counts against `max_tokens`."""
    return bool(_REASONS.search(name.casefold()))


def likely_fixes_temperature(name: str) -> bool:
    """Whether a model of this name refuses a temperature, or its maker says to leave it alone."""
    return bool(_FIXED_TEMPERATURE.search(name.casefold()))


def dropped_temperature(version: str) -> bool:
    """Whether a recorded version, such as `m-1 (sent no temperature)`, says that the model refused one."""
    return "no temperature" in version.partition(" (sent ")[2]
