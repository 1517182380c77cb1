"""Removes the reasoning that a server left in a reply's text."""

# Tags that a prompt asks for, such as <reasoning>, are part of the answer that an application would get.
_MARKS = (
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
)


def names_a_mark(text: str) -> bool:
    return any(mark in text for marks in _MARKS for mark in marks)


def without_reasoning(text: str) -> str:
    """The answer after the reasoning. It is empty when the reply ends before the reasoning does."""
    for opening, closing in _MARKS:
        before, closed, after = text.partition(closing)
        # Some chat templates put the opening mark in the request, so that the reply has only the closing one.
        if closed and opening not in before:
            text = after.lstrip()
        while text.lstrip().startswith(opening):
            text = text.partition(closing)[2].lstrip()
    return text
