"""The settings between `---` lines at the top of a file. They are kept, and never sent."""

from __future__ import annotations

import re

# It must open with a `key:` line, or a prompt that starts with a horizontal rule would lose its first part.
_FRONT_MATTER = re.compile(
    r"""\s*---[ \t]*\n
    (?:(?:[ \t]*(?:\#.*)?\n)*+["']?[\w$.-]+["']?[ \t]*:(?:[ \t].*)?\n(?:.*\n)*?)??
    ---[ \t]*(?:\n|\Z)(?:[ \t]*\n)*""",
    re.VERBOSE,
)


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    end = found.end() if found else 0
    return text[:end], text[end:]
