"""Asks the proposer model for new instructions, and remembers what to tell it next time."""

from collections.abc import Sequence

from promptsearch.budget.cost import Cost, total
from promptsearch.budget.share import Share
from promptsearch.concurrency import together
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.models.gateway import Gateway
from promptsearch.models.provider import Reply
from promptsearch.prompt.message import Message
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.tokens import count_message_tokens, count_tokens
from promptsearch.search.proposal_reply import extract_instructions
from promptsearch.search.proposal_request import proposal_request
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target

LEAST_ROOM, FIRST_ROOM, MOST_ROOM = 256, 1024, 16384
"""Reply tokens beyond the prompt's own length. A call's worst case must fit the budget, so the room starts
small, and grows when a model that reasons first is cut off."""
LESSONS_TOLD = 3
PATIENCE = 6
"""Unusable replies in a row after which the proposer is given up on."""

Draft = tuple[str, Rejection | None]


class Stop(Exception):
    """Ends a seed. Its text says why."""


class Proposer:
    def __init__(self, gateway: Gateway, share: Share, target: Target, seed: int) -> None:
        self._gateway, self._share, self._target, self._seed = gateway, share, target, seed
        self._asked = 0
        self._room = FIRST_ROOM
        self._lessons: list[str] = []
        self._unusable: list[SeedTrial] = []
        self.shown: dict[Case, None] = {}
        """The cases that it has seen, in order."""

    @property
    def exists(self) -> bool:
        return "proposer" in self._gateway.models

    def teach(self, lesson: str) -> None:
        """Mentions, in the next requests, something that did not work."""
        self._lessons = [*(known for known in self._lessons if known != lesson), lesson][-LESSONS_TOLD:]

    def hear(self, proposal: SeedTrial) -> None:
        if proposal.fate != "rejected":
            self._unusable.clear()
            return
        self._unusable.append(proposal)
        is_repeat = proposal.reason == "duplicate"
        self.teach(
            "A reply repeated an earlier one."
            if is_repeat
            else f"A reply was discarded because {proposal.detail}."
        )

    def request(self, parent: SeedTrial, cases: Sequence[Case], *, shorter: bool) -> list[Message]:
        self.shown.update(dict.fromkeys(cases))
        results = [(case, min(parent.results[case], key=lambda each: each.score)) for case in cases]
        return proposal_request(parent.prompt, results, self._target, self._lessons, shorter=shorter)

    async def ask(self, parents: Sequence[SeedTrial], requests: Sequence[Sequence[Message]]) -> list[Draft]:
        if not self.exists:
            raise Stop("there is no proposer")
        if len(self._unusable) >= PATIENCE:
            raise Stop(
                f"the proposer's last {len(self._unusable)} replies were unusable, "
                f"the last because {self._unusable[-1].detail}"
            )
        length = max(count_tokens(parent.prompt.instructions) for parent in parents)
        max_tokens = self._affordable_tokens([count_message_tokens(each) for each in requests], length)
        first, self._asked = self._asked, self._asked + len(requests)
        answers = await together(
            self._gateway.ask("proposer", messages, f"{self._seed}/{number}", max_tokens)
            for number, messages in enumerate(requests, first)
        )
        self._share.charge(total(answer.cost for answer in answers))
        if any(answer.reply.finish == "length" for answer in answers):
            self._room = min(MOST_ROOM, self._room * 4)
        return [self._draft(each.reply, parent.prompt) for each, parent in zip(answers, parents, strict=True)]

    def _affordable_tokens(self, sent: Sequence[int], length: int) -> int:
        """The last call must fit at its worst, after the others at their likely cost."""
        model = self._gateway.models["proposer"]
        others = total(Cost(1, model.usd(tokens, length + LEAST_ROOM / 2)) for tokens in sent[1:])
        rooms = (self._room, LEAST_ROOM) if self._room == FIRST_ROOM else (self._room,)
        for room in rooms:
            max_tokens = model.stated_max_tokens or length * 5 // 4 + room
            cost = others + Cost(1, model.usd(4 * max(sent) + 64 + model.option_tokens, max_tokens))
            if cost.within(self._share.spare):
                break
        self._share.require(cost)
        return max_tokens

    @staticmethod
    def _draft(reply: Reply, parent: Prompt) -> Draft:
        if reply.finish == "length":
            return reply.text, Rejection("cut_off", "it was cut off at max_tokens")
        if reply.finish == "refusal":
            return reply.text, Rejection("refused", "the proposer refused")
        return extract_instructions(reply.text, parent.instructions), None
