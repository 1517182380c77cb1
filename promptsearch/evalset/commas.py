"""Splits text such as `"2,500", ships today` into its values."""

import re

_VALUE = re.compile(r'[\s,]*(?:"((?:\\["\\]|""|[^"])*+)"\s*(?=,|\Z)|([^",\s][^,]*)|\Z)')


def comma_separated(text: str) -> list[str]:
    """The values between commas. One in quotes may hold commas. Raises ValueError if a quote is not closed."""
    values, at = [], 0
    while at < len(text):
        found = _VALUE.match(text, at)
        if found is None:
            raise ValueError("a quoted value must be closed, and followed by a comma")
        quoted, bare = found.groups()
        if quoted is not None:
            values.append(re.sub(r'\\(["\\])|"(")', r"\1\2", quoted))
        elif bare is not None:
            values.append(bare.strip())
        at = found.end()
    return values
