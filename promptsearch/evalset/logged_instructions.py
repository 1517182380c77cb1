"""Finds inputs that still hold the prompt they were logged with. The model obeys that one, whatever is tested."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from promptsearch.evalset.case import Case, in_file_order
from promptsearch.evalset.unsent import sample_of, system_message
from promptsearch.evalset.words import opening_words, spaced, words

COMMON, FEWEST_CASES = 1 / 3, 5
"""Instructions that this part of the cases share, and so many, came with the log and not from each sender."""
OPENING_WORDS, FEWEST_WORDS = 8, 5
"""A prompt is known by its first words, which its older versions mostly share. Fewer are a stock phrase."""
SAME_WORDS = 0.5
"""A system message with this part of a prompt's words is a version of it."""

_SYSTEM_MESSAGE = re.compile(
    r"""(?x)
    (?: ["'](?:system|developer)["'] \s* [,:] \s* (?:["']content["']:\s*)? ["']  # in JSON, or as Python prints it
      | SystemMessage\(content=["']
      | <\|(?:im_start|start_header_id)\|>system (?:<\|end_header_id\|>)? | <\|system\|> | <<SYS>>
      | (?m:^(?:\#+\ )?(?i:system):)
    ) \s* (?P<text>[^\n"]+)"""
)
_READS_PROMPTS = re.compile(r"(?i)transcript|system (?:prompt|message)|injection|jailbreak")
"""A prompt that grades other chats is meant to see their system messages."""


def logged_instructions(seen: Sequence[Case], instructions: Iterable[str]) -> str | None:
    """Asks for bare inputs, when many `seen` cases hold a system message or the start of these `instructions`."""
    sample = in_file_order(sample_of(seen))
    for what, cases in _holders(sample, list(instructions)):
        if len(cases) >= max(FEWEST_CASES, COMMON * len(sample)):
            return (
                f"{cases[0].place}: the input holds {what}, as {len(cases)} of the {len(sample)} that were read do. "
                "The model would follow that, so even an empty prompt would score well. Keep only what the user "
                "said, or a list of `role` and `content` messages. If those are one field, name it, as in "
                "`columns: {input: body.messages}`. If live inputs have it too, set `intended: logged_prompt` on "
                "the target."
            )
    return None


def logged_system_message(seen: Sequence[Case], instructions: Sequence[str]) -> str | None:
    """Asks for chats without the prompt. An application gets them whole, so the new one cannot take its place."""
    prompts = [own for prompt in instructions if len(own := set(words(prompt))) >= FEWEST_WORDS]
    sample = in_file_order(sample_of(seen))
    cases = [
        case
        for case in sample
        if any(len(own.intersection(words(system_message(case)))) >= SAME_WORDS * len(own) for own in prompts)
    ]
    if len(cases) < max(FEWEST_CASES, COMMON * len(sample)):
        return None
    return (
        f"{cases[0].place}: the chat's system message is a version of your prompt, as in {len(cases)} of the "
        f"{len(sample)} that were read. The application gets it too, so even an empty prompt would score well. Take "
        "the system messages out of the file. If the application drops them, or live inputs have them too, set "
        "`intended: logged_prompt` on the target."
    )


def _holders(cases: Sequence[Case], prompts: Sequence[str]) -> Iterator[tuple[str, list[Case]]]:
    """Yields each kind of instructions in words, with the cases that hold it."""
    for prompt in prompts:
        if len(opening := opening_words(prompt, FEWEST_WORDS)[:OPENING_WORDS]) >= FEWEST_WORDS:
            phrase = spaced(" ".join(opening))
            yield "the start of your prompt", [case for case in cases if phrase in spaced(case.input)]
    if not any(map(_READS_PROMPTS.search, prompts)):
        starts = {case: start for case in cases if (start := _start_of_system_message(case.input))}
        counts = Counter(starts.values())
        yield "a system message", [case for case, start in starts.items() if counts[start] >= FEWEST_CASES]


def _start_of_system_message(text: str) -> tuple[str, ...] | None:
    """Its first words. A ticket's `System: Windows 11` has too few to be one."""
    found = _SYSTEM_MESSAGE.search(text)
    start = tuple(words(found["text"])[:FEWEST_WORDS]) if found else ()
    return start if len(start) == FEWEST_WORDS else None
