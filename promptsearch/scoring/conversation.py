"""A simulated user plays a scenario against the prompt. The transcript is the output."""

import re
from collections.abc import Sequence

from promptsearch.errors import ServiceError
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.prompt.message import Message
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.task import Assistant, Output
from promptsearch.variant import Variant

END = "[END]"
ATTEMPTS = 3
LONGEST_FAREWELL = 80
"""Characters. A longer line has more to say than thanks."""

_FAREWELL = re.compile(
    r"(?i)\b(?:thank|thx|cheers|(?:good)?bye|dank|bedankt|merci|gracias|grazie|obrigad|dzięk|спасибо)"
    r"|ありがとう|谢谢|謝謝|감사"
)
_GOES_ON = re.compile(r"(?i)[?\uff1f]|\b(?:but|aber|mais|pero|actually|however)\b")

_BRIEF = f"""\
You play a person who is talking to an assistant. You get the conversation so far; your lines are marked User.

Write only your next message, as that person would type it, in the language of your first one.
- Give details when you are asked for them, and invent none that contradict the scenario.
- Never do the assistant's work, and never say that this is a simulation.
- When your goal is met, or it is clear that it will not be, reply with {END} alone.
"""


class ConversationTask:
    def __init__(self, assistant: Assistant, turns: int) -> None:
        self._assistant = assistant
        self._most_turns = turns

    async def perform(self, variant: Variant, case: Case, tab: Tab) -> Output:
        scenario = _scenario(case)
        turns = [Message("user", as_text(case.variables["input"]))]
        replies: list[Output] = []
        goodbyes, has_ended = 0, False
        while True:
            replies.append(reply := await self._assistant.respond(variant, case, turns, tab))
            turns.append(Message("assistant", reply.text))
            # Nobody can answer silence, and some providers refuse a history that holds an empty turn.
            if not reply.answered or has_ended or len(replies) == self._most_turns:
                break
            if (line := await _next_line(scenario, turns, tab)) is None:
                return Output(transcript(turns), "the user model refused to go on", scenario, "refusal")
            # What stands before the mark may be the "yes" that the assistant has asked for.
            line, has_ended = line.partition(END)[0].strip(), END in line
            if has_ended and not any(map(str.isalnum, line)):
                break
            goodbyes = goodbyes + 1 if has_ended or _is_farewell(line) else 0
            turns.append(Message("user", line))
        notes = dict.fromkeys(each.note for each in replies if each.note)
        traces = [f"Reply {number}: {each.trace}" for number, each in enumerate(replies, 1) if each.trace]
        finish = reply.finish
        if finish == "stop" and any(each.finish == "length" for each in replies):
            finish = "length"
        trace = "\n".join([scenario, *traces])
        said = tuple(each.text for each in replies)
        trace_json = f"[{', '.join(each.trace_json for each in replies)}]"
        hit_limit = len(replies) == self._most_turns and not has_ended
        return Output(
            transcript(turns), "; ".join(notes), trace, finish, said, trace_json, goodbyes, hit_limit
        )


def transcript(turns: Sequence[Message]) -> str:
    """Further lines of a turn are indented, so that neither side can write a turn for the other."""
    return "\n".join(f"{role.title()}: " + "\n  ".join(text.strip().splitlines()) for role, text in turns)


def _is_farewell(line: str) -> bool:
    return len(line) <= LONGEST_FAREWELL and bool(_FAREWELL.search(line)) and not _GOES_ON.search(line)


def _scenario(case: Case) -> str:
    given = ((name, case.variables.get(name)) for name in ("persona", "goal"))
    return "\n".join(f"The user's {name}: {as_text(value)}" for name, value in given if value)


async def _next_line(scenario: str, turns: Sequence[Message], tab: Tab) -> str | None:
    """What the user says next, or None if its model refuses. It never sees the prompt or the expected answer."""
    messages = [Message("system", f"{_BRIEF}\n{scenario}"), Message("user", transcript(turns))]
    for attempt in range(ATTEMPTS):
        reply = await tab.ask("user", messages, attempt)
        if reply.finish != "refusal" and (line := reply.text.strip().removeprefix("User:").strip()):
            return line
    if reply.finish == "refusal":  # a filter that blocks one case must not end the run
        return None
    tab.forget("user", ATTEMPTS)
    raise ServiceError(
        f"The user model said nothing {ATTEMPTS} times, so a conversation has no score. "
        "Raise models.user.max_tokens, or choose another model."
    )
