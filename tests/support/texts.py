"""Hypothesis strategies for text that is hard to write into a file and read back."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

# What means something to a template, to YAML, to JSON, to Python or to a table.
SYNTAX = ["{{name}}", "{# x", "{%", "}}", '"""', "'''", ": ", "# ", "- ", "\n\n", "  ", "no", "Route it."]
CHARACTERS = "{}\"'\\\n\t #,;|é中😀\x00\x85\u2028"


def awkward(*more):
    """Short texts of syntax, any other characters, and `more`. Reading a file drops CRs and a BOM."""
    others = st.characters(codec="utf-8", exclude_characters="\r\ufeff")
    piece = st.sampled_from([*SYNTAX, *more]) | st.sampled_from(CHARACTERS) | others
    return st.lists(piece, max_size=8).map("".join)


def rewriting_files(max_examples):
    """Settings for a test whose examples share one folder, which is safe as each writes its files anew."""
    allowed = [*settings().suppress_health_check, HealthCheck.function_scoped_fixture]
    return settings(max_examples=max_examples, suppress_health_check=allowed)
