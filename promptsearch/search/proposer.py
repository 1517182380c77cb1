"""Asks the proposer model for new instructions."""

from __future__ import annotations

from collections.abc import Sequence

from promptsearch.config.target import TargetConfig
from promptsearch.evalset.case import Case
from promptsearch.evidence.constraints import Rejection
from promptsearch.models.cost import Cost
from promptsearch.models.gateway import Gateway
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.tokens import count_message_tokens, count_tokens
from promptsearch.scoring.result import Result
from promptsearch.search.allowance import Allowance
from promptsearch.search.proposal_reply import extract_instructions
from promptsearch.search.proposal_request import proposal_request

FIRST_ROOM, MOST_ROOM = 1024, 16384
"""Reply tokens beyond the prompt's own length. A call's worst case must fit the budget, so the room starts
small, and grows when a model that reasons first is cut off."""


class Proposer:
    def __init__(self, gateway: Gateway, allowance: Allowance, seed: int) -> None:
        self._gateway, self._allowance, self._seed = gateway, allowance, seed
        self._asked = 0
        self._room = FIRST_ROOM

    async def propose(
        self,
        prompt: Prompt,
        failures: Sequence[tuple[Case, Result]],
        settings: TargetConfig,
        lessons: Sequence[str],
    ) -> tuple[str, Rejection | None]:
        model = self._gateway.models["proposer"]
        messages = proposal_request(prompt, failures, settings, lessons)
        max_tokens = model.stated_max_tokens or count_tokens(prompt.instructions) * 3 // 2 + self._room
        self._allowance.require(Cost(1, model.usd(count_message_tokens(messages), max_tokens)))
        self._asked += 1
        answer = await self._gateway.ask("proposer", messages, f"{self._seed}/{self._asked}", max_tokens)
        self._allowance.charge(answer.cost)
        reply = answer.reply
        if reply.finish == "length":
            self._room = min(MOST_ROOM, self._room * 4)
            return reply.text, Rejection("cut_off", f"it was cut off at {max_tokens} tokens")
        if reply.finish == "refusal":
            return reply.text, Rejection("refused", "the proposer refused")
        return extract_instructions(reply.text, prompt.instructions), None
