"""Tries each of a target's models with one call."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from promptsearch import terminal
from promptsearch.budget.estimate import Measured
from promptsearch.budget.meter import Meter
from promptsearch.config.models import ModelConfig
from promptsearch.doctor.diagnosis import Diagnosis, attempt
from promptsearch.errors import InputError
from promptsearch.models import symptoms
from promptsearch.models.caller import Answer
from promptsearch.models.habits import dropped_temperature
from promptsearch.models.hosted import HostedProvider
from promptsearch.models.model import Model, connect
from promptsearch.models.provider import Provider, Reply, Request
from promptsearch.models.retirement import retirement_notice
from promptsearch.prompt.message import AnyMessage, Message, RichMessage, as_dict
from promptsearch.prompt.tokens import (
    count_tokens,
)
from promptsearch.prompt.tools import Tool
from promptsearch.run.measured import remember
from promptsearch.runtime import Runtime, scoring_models
from promptsearch.scoring.rehearsal import GREETING
from promptsearch.scoring.sending import tools_for, with_images
from promptsearch.target import Target

REWRITE = "Rewrite these instructions so that a model makes fewer mistakes. Reply with the new ones only."
"""A real piece of work, so that the proposer reasons about as long as it will in a search."""
PROPOSER_ROOM = 32768
"""As much as a search allows a proposer that needs it."""
EXCERPT = 80


def check_models(target: Target) -> list[Diagnosis]:
    settings, case = target.settings, target.evalset.tuning[:1]
    is_plain = not (settings.application or settings.conversation)
    used = {
        "task": not settings.application,
        "proposer": settings.optimize,
        "judge": target.judged,
        "user": settings.conversation is not None,
        "migrate_to": True,
    }
    findings = []
    for role, config in [*target.models, ("migrate_to", target.migrate_to)]:
        if config and used[role]:
            shows_case = role in ("task", "migrate_to") and is_plain and case
            messages = (
                with_images(target.prompt.render(case[0].variables), case[0]) if shows_case else GREETING
            )
            tools = tools_for(target.live, case[0]) if shows_case else ()
            if role == "proposer":
                messages = (Message("user", f"{REWRITE}\n\n{target.prompt.instructions}"),)
            finding = _check_model(target, role, config, messages, tools)
            findings.append(finding if shows_case and role == "task" else replace(finding, request=None))
            is_being_left = role == "task" and target.migrate_to
            if (notice := retirement_notice(role, config.model)) and not is_being_left:
                findings.append(Diagnosis("retiring", "note", notice))
    if settings.application and case:
        findings.append(attempt("task", lambda: asyncio.run(_run_application(target))))
    return findings


@dataclass
class _Watched:
    """A provider whose last request can be looked at."""

    provider: Provider
    request: Request | None = None

    async def complete(self, request: Request) -> Reply:
        self.request = request
        return await self.provider.complete(request)

    async def close(self) -> None:
        await self.provider.close()

    @property
    def sent(self) -> Any:
        if self.request is None:
            return None
        # An image's mark takes the place of its data, which would fill the screen.
        shown = tuple(
            each._replace(images=()) if isinstance(each, RichMessage) else each
            for each in self.request.messages
        )
        if isinstance(self.provider, HostedProvider):
            return self.provider.as_sent(replace(self.request, messages=shown))[0]
        messages = list(map(as_dict, shown))
        return {"messages": messages, "max_tokens": self.request.max_tokens}


def _check_model(
    target: Target, role: str, config: ModelConfig, messages: tuple[AnyMessage, ...], tools: tuple[Tool, ...]
) -> Diagnosis:
    model = connect(role, config)
    watched = _Watched(model.provider)

    # The call itself meets a missing key, so that the request can be shown without one.
    tried = replace(model, provider=watched, retry_minutes=0, check_key=lambda: None, retirement="")
    room = PROPOSER_ROOM if role == "proposer" and not model.stated_max_tokens else model.max_tokens

    async def call() -> str:
        async with Runtime(target, {role: tried}, Meter()) as runtime:
            answer = await runtime.gateway.ask(
                role, messages, "doctor", room, first_try=model.max_tokens, tools=tools
            )
        reply = answer.reply
        if fault := symptoms.fault_behind(role, reply, room):
            raise fault
        remember(target, role, _measured(model, messages, tools, answer))
        ending = {"length": ", cut off at max_tokens", "refusal": ", a refusal"}.get(reply.finish, "")
        cost = terminal.dollars(answer.usd * 1000 if model.price else None)
        return (
            f"{reply.model or model.name} answered {reply.text[:EXCERPT]!r}{ending} in {answer.seconds:.1f} s; "
            f"cost of 1,000 such calls: {cost}"
        )

    return replace(attempt(role, lambda: asyncio.run(call())), request=watched.sent)


def _measured(
    model: Model, messages: tuple[AnyMessage, ...], tools: tuple[Tool, ...], answer: Answer
) -> Measured:
    reply, estimated = answer.reply, model.input_tokens(messages, tools)
    return Measured(
        input_ratio=(reply.input_tokens or estimated) / max(1, estimated),
        output_tokens=reply.output_tokens or count_tokens(reply.text),
        seconds=answer.seconds,
        drops_temperature=dropped_temperature(reply.model or ""),
    )


async def _run_application(target: Target) -> str:
    models = {role: replace(model, retry_minutes=0) for role, model in scoring_models(target).items()}
    async with Runtime(target, models, Meter()) as runtime:
        (result,) = await runtime.scorer.score([(target.live, target.evalset.tuning[0], "doctor")])
    if result.output.crashed:
        raise InputError("The application crashed on a tuning case. Run it on its own.", result.output.note)
    return f"the application answered {result.output.text[:EXCERPT]!r}"
