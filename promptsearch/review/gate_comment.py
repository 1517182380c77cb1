"""`promptsearch comment`: keeps the gate's one comment on a pull request up to date. It needs no model or key."""

from pathlib import Path

from promptsearch.files import decode
from promptsearch.forge import Forge
from promptsearch.git import Repo
from promptsearch.review import markdown

MARK = "<!-- promptsearch eval -->"
NOTHING_CHANGED = "This pull request no longer changes anything that promptsearch scores."


def post_gate_comment(number: int, file: Path, commit: str | None) -> str:
    """Posts what `eval --summary` wrote, and says what it did. An empty summary starts no comment."""
    summary = decode(file.read_bytes(), str(file)).strip()
    footer = f"From `promptsearch eval` at {markdown.code(commit[:12])}." if commit else ""
    text = markdown.paragraphs(MARK, summary or NOTHING_CHANGED, footer)
    forge = Forge.from_environment(Repo.containing(Path.cwd()))
    if forge.replace_comment(number, MARK, text):
        return f"Updated the comment on pull request {number}."
    if not summary:
        return "Nothing was scored, so there is no comment."
    forge.comment(number, text)
    return f"Commented on pull request {number}."
