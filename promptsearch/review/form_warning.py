"""The warning that a gain is likely one of form, in Markdown."""

from promptsearch.review.markdown import code
from promptsearch.verdict import VerdictView
from promptsearch.verdict.phrases import sentence


def form_warning(view: VerdictView) -> str:
    """A quoted block, or nothing if the result needs no such warning."""
    if not (form := view.new_form):
        return ""
    lines = [f"**{form.question}** {sentence(form.doubt)}"]
    if form.replies:
        before, after = (code(each, 300) if each.strip() else "empty" for each in form.replies)
        lines.append(f"One validation reply was {before}, and is now {after}.")
    return "\n>\n".join(f"> {line}" for line in lines)
