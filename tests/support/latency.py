"""Scripted latencies, for tests whose result must not depend on how busy the machine is."""

from dataclasses import replace

from promptsearch.models.caller import Caller

QUICK, SLOW = 0.1, 0.5


def script_latency(monkeypatch, is_slow):
    """Has each call report SLOW seconds if `is_slow(model, text)`, and else QUICK. None takes any longer."""
    call = Caller.call

    async def scripted(caller, request):
        text = "\n".join(message.content for message in request.messages)
        return replace(
            await call(caller, request), seconds=SLOW if is_slow(caller._model.name, text) else QUICK
        )

    monkeypatch.setattr(Caller, "call", scripted)
