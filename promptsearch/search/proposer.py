"""Asks the proposer model for new instructions and examples, and remembers what to tell it next time."""

import contextlib
import math
from collections.abc import Sequence

from promptsearch import patterns
from promptsearch.budget.cost import Cost, total
from promptsearch.budget.share import Share
from promptsearch.concurrency import together
from promptsearch.constraints import Rejection
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.models.gateway import Gateway
from promptsearch.models.provider import Reply
from promptsearch.prompt.calls import calls_made
from promptsearch.prompt.edits import Difference
from promptsearch.prompt.message import Example, Message
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.tokens import count_message_tokens, count_tokens
from promptsearch.search.briefing import BROKEN_SHOWN, Briefing
from promptsearch.search.proposal_reply import Draft, read_reply
from promptsearch.search.proposal_request import Ask, proposal_request
from promptsearch.search.trial import SeedTrial
from promptsearch.search.written_examples import ExampleCheck
from promptsearch.target import Target
from promptsearch.terminal import one_line
from promptsearch.variant import Variant

FIRST_ROOM, MOST_ROOM = 4096, 32768
"""Reply tokens beyond the prompt's own length. The room grows when a model that reasons first is cut off."""
LEAST_ROOM = 256
"""A call's worst case must fit the budget, so near its end the room shrinks, as far as a few new rules."""
CONSULTING_TOKENS = 7000
"""A request that shows as many replies as one may."""
LESSONS_TOLD = 3
"""Older ones are about a prompt that has since changed."""
PATIENCE = 6
"""Unusable replies in a row after which the proposer is given up on."""


class Stop(Exception):
    """Ends a seed. Its text says why."""


class Proposer:
    """One seed's dealings with the proposer model."""

    def __init__(
        self, gateway: Gateway, share: Share, target: Target, seed: int, tuning: Sequence[Case]
    ) -> None:
        self._gateway, self._share, self._target, self._seed = gateway, share, target, seed
        self._briefing = Briefing(tuning)
        self._holdout = target.evalset.holdout.unquoted_by(target.live.content, target.rubrics)
        self._asked = 0
        self._least_room = LEAST_ROOM
        self._lessons: list[str] = []
        self._damage = ""
        self._unusable: list[SeedTrial] = []
        self.examples = ExampleCheck(target, tuning)
        self.shown: dict[Case, None] = {}
        """The cases that it has seen, in order."""

    @property
    def exists(self) -> bool:
        return "proposer" in self._gateway.models

    def affordable_tokens(self) -> float:
        """How many tokens of requests the rest of the seed's share would pay for."""
        price = self._gateway.models["proposer"].usd(1, 0)
        return self._share.spare.usd / price if price else math.inf

    def teach(self, lesson: str) -> None:
        """Mentions, in the next requests, something that did not work."""
        self._lessons = [*(known for known in self._lessons if known != lesson), lesson][-LESSONS_TOLD:]

    def teach_damage(self, child: SeedTrial, parent: SeedTrial, fate: str) -> None:
        """Tells the proposer what a change was, what became of it, and what it broke."""
        written = [
            edit.new
            for name, text in child.variant.texts
            for edit in Difference(parent.variant.text(name).instructions, text.instructions).edits
        ]
        changes = [f'writing "{one_line(" ".join(written), 200)}"'] if written else []
        if child.prompt.examples != parent.prompt.examples:
            changes.append("other examples")
        self.shown.update(dict.fromkeys(self._briefing.broken(child, parent)[:BROKEN_SHOWN]))
        self._damage = (
            f"The last change ({' and '.join(changes)}) {fate}. {self._briefing.damage(child, parent)}"
        )

    def hear(self, proposal: SeedTrial) -> None:
        """Notes whether a proposal could be used, and if not, why."""
        if proposal.fate != "rejected":
            self._unusable.clear()
            return
        self._unusable.append(proposal)
        if proposal.reason == "duplicate":
            self.teach("A reply repeated an earlier one.")
        else:
            self.teach(f"A reply was discarded because {proposal.detail}.")

    def request(self, parent: SeedTrial, ask: Ask) -> list[Message]:
        """Words a request that shows the parent's results on the ask's cases."""
        self.shown.update(dict.fromkeys((*ask.cases, *ask.solved)))
        findings, examples = [], None
        if ask.cases:
            findings = [
                # To refine, a trial meets mostly hard cases, so its score and counts would mislead.
                "" if ask.aim == "refine" else self._briefing.overview(parent),
                *self._briefing.cases(parent, ask.cases),
                self._briefing.solved(parent, ask.solved),
                self._damage,
            ]
        if self._wants_examples(ask):
            examples = [each for each in parent.prompt.examples if not self.examples.is_copy(each)]
        return proposal_request(parent.variant, self._target, ask, findings, self._lessons, examples)

    async def ask(self, parent: SeedTrial, requests: Sequence[tuple[Ask, Sequence[Message]]]) -> list[Draft]:
        """Sends the requests at once, and returns what each reply proposes."""
        if not self.exists:
            raise Stop("there is no proposer")
        if len(self._unusable) >= PATIENCE:
            raise Stop(
                f"the proposer's last {len(self._unusable)} replies were unusable, "
                f"the last because {self._unusable[-1].detail}"
            )
        requests = [(ask, self._without_holdout(messages, parent.variant)) for ask, messages in requests]
        length = max(count_tokens(parent.variant.text(ask.text).instructions) for ask, _ in requests)
        max_tokens, cost = self._reply_tokens([count_message_tokens(each) for _, each in requests], length)
        self._share.require(cost)
        first_try = self._gateway.models["proposer"].stated_max_tokens or length * 5 // 4 + FIRST_ROOM
        first, self._asked = self._asked, self._asked + len(requests)
        answers = await together(
            self._gateway.ask("proposer", messages, f"{self._seed}/{number}", max_tokens, first_try=first_try)
            for number, (_, messages) in enumerate(requests, first)
        )
        self._share.charge(total(answer.cost for answer in answers))
        # A model that reasons first would give an empty reply in less room than it has needed.
        needed = max((answer.reply.output_tokens or 0) - length for answer in answers)
        self._least_room = min(MOST_ROOM, max(self._least_room, needed))
        return [
            self._draft(each.reply, parent.variant, ask)
            for each, (ask, _) in zip(answers, requests, strict=True)
        ]

    @property
    def consulting_cost(self) -> Cost:
        """What one call of `consult` is likely to cost at most."""
        return Cost(1, self._gateway.models["proposer"].usd(CONSULTING_TOKENS, self._least_room))

    async def consult(self, request: Sequence[Message]) -> str:
        """Asks a question about the search's result. It is sent even when time has ended the search."""
        messages, model = self._without_holdout(request, self._target.live), self._gateway.models["proposer"]
        sent = count_message_tokens(messages)
        self._share.afford(Cost(1, model.usd(sent, self._least_room)))
        max_tokens, _ = self._reply_tokens([sent], 0)
        first_try = model.stated_max_tokens or FIRST_ROOM
        answer = await self._gateway.ask("proposer", messages, "consult", max_tokens, first_try=first_try)
        self._share.charge(answer.cost)
        return answer.reply.text

    def _without_holdout(self, messages: Sequence[Message], edited: Variant) -> list[Message]:
        """The last check on every request: an output, too, can hold a case. The texts to edit stay whole."""
        hide, known = self._holdout.hidden_in, edited.content
        return [each._replace(content=hide(each.content, known)) for each in messages]

    def _wants_examples(self, ask: Ask) -> bool:
        """An example is a case with its answer. A transcript is none, and one step of a pipeline has other inputs."""
        settings, names = self._target.settings, self._target.live.names
        is_step = settings.application is not None and len(names) > 1
        is_possible = ask.text in (None, names[0]) and not (settings.conversation or is_step)
        return (
            ask.with_examples
            and is_possible
            and settings.written_examples > 0
            and not self._target.no_examples
        )

    def _reply_tokens(self, sent: Sequence[int], length: int) -> tuple[int, Cost]:
        """Finds the longest reply that the share can afford, and the cost if the last call is at its worst."""
        model, room = self._gateway.models["proposer"], MOST_ROOM
        others = total(Cost(1, model.usd(tokens, length + LEAST_ROOM)) for tokens in sent[1:])
        while True:
            max_tokens = model.stated_max_tokens or length * 5 // 4 + room
            cost = others + Cost(1, model.worst_usd(4 * (max(sent) + model.option_tokens) + 64, max_tokens))
            if room // 2 < self._least_room or cost.within(self._share.spare):
                return max_tokens, cost
            room //= 2

    def _draft(self, reply: Reply, variant: Variant, ask: Ask) -> Draft:
        parent = variant.text(ask.text)
        if reply.finish == "length":
            return Draft(reply.text, rejection=Rejection("cut_off", "it was cut off at max_tokens"))
        if reply.finish == "refusal":
            return Draft(reply.text, rejection=Rejection("refused", "the proposer refused"))
        draft = read_reply(reply.text, parent.instructions)
        if draft.examples is None or draft.rejection or not self._wants_examples(ask):
            return draft._replace(examples=None)
        # One bad example is left out, so that it does not cost the whole proposal.
        written = [each for each in map(parent.as_written, draft.examples) if self._is_usable(each, parent)]
        taken = [each for each in parent.examples if self.examples.is_copy(each)]
        examples = taken + written[: self._target.settings.written_examples]
        cap = (self._target.settings.constraints.max_tokens or math.inf) - (variant.tokens - parent.tokens)
        with contextlib.suppress(InputError):  # faulty instructions are rejected when the trial is made
            while len(examples) > len(taken) and parent.revise(draft.instructions, examples).tokens > cap:
                examples.pop()
        return draft._replace(examples=examples if len(examples) > len(taken) else None)

    def _is_usable(self, example: Example, parent: Prompt) -> bool:
        if self.examples.is_copy(example, list(self.shown)):
            return False
        # Code that fills in no template would send an escape as it stands.
        templates = example[:1] if parent.calls_tools and calls_made(example.output) else example
        if not parent.tags and any(parent.engine.escape(text) != text for text in templates):
            return False
        banned = self._target.settings.constraints.banned
        if any(patterns.find(pattern, text) is not None for pattern in banned for text in example):
            return False
        try:
            return parent.revise(examples=[example]).examples == (example,)
        except InputError:
            return False
