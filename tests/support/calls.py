"""Calls through the gateway to a server on loopback, without a project around them."""

import asyncio

from promptsearch.budget.meter import Meter
from promptsearch.config.models import ModelConfig
from promptsearch.models.gateway import Gateway
from promptsearch.models.model import connect
from promptsearch.prompt.message import Message
from promptsearch.records.journal import Journal
from tests.support.servers import model_config


def ask_all(server, texts, *, meter=None, concurrency=8, journal=None, **settings):
    """An answer or an exception for each text."""
    config = ModelConfig(**model_config(server, "task") | settings)

    async def calls():
        async with Gateway({"task": connect("task", config)}, meter or Meter(), concurrency) as gateway:
            gateway.keep_replies_in(Journal(journal))
            asked = (
                gateway.ask("task", [Message("system", "Be brief."), Message("user", t)], "") for t in texts
            )
            return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(calls())


def ask(server, text="Hello", **settings):
    (answer,) = ask_all(server, [text], **settings)
    if isinstance(answer, Exception):
        raise answer
    return answer


def in_turn(*replies):
    """Gives each reply once, and then the last for ever. An exception drops the connection."""
    left = list(replies)

    def answer(call):
        reply = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(reply, Exception):
            raise reply
        return reply

    return answer


def failure(status, message="no", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def stored_text(workspace):
    """Everything that a run left in `out` and in the ledger."""
    files = [file.read_text() for file in (workspace.root / "out").rglob("*") if file.is_file()]
    return "\n".join([*files, str(workspace.ledger())])
