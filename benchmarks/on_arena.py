"""Runs the command line on a simulated world. The calls skip HTTP, which would take most of the time."""

import contextlib
import io
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.arena import BASELINE, PRICES
from benchmarks.project import commit, manifest, write_project
from promptsearch.cli import group
from promptsearch.models.hosted import HostedProvider
from promptsearch.models.provider import Reply


def run_on_arena(arena, *arguments, usd, target=None, prompt=BASELINE + "\n"):
    """The manifest and the winner of `promptsearch run ARGUMENTS`."""

    def model(name, **settings):
        price = dict(zip(("input", "output"), PRICES[name], strict=True))
        return {"provider": "openai", "model": name, "base_url": arena.url, "price": price, **settings}

    models = {"task": model("task", temperature=0, max_tokens=16), "proposer": model("proposer")}

    async def complete(provider, request):
        config, messages = provider.config, [{"content": message.content} for message in request.messages]
        sampling = {"seed": request.seed} if config.samples else {"temperature": 0}
        _, answer = arena.complete({"model": config.model, "messages": messages, **sampling})
        usage, text = answer["usage"], answer["choices"][0]["message"]["content"]
        return Reply(text, "stop", usage["prompt_tokens"], usage["completion_tokens"], config.model)

    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder, said = Path(name), io.StringIO()
        cases = arena.world.cases.values()
        write_project(folder, prompt, cases, models=models, search={"budget": {"usd": usd}}, target=target)
        commit(folder)
        with (
            mock.patch.object(HostedProvider, "complete", complete),
            contextlib.redirect_stdout(said),
            contextlib.redirect_stderr(said),
        ):
            failed = group.main(["run", *arguments], standalone_mode=False)
        if failed:
            raise RuntimeError(said.getvalue())
        return manifest(folder), (folder / "out" / "winner.txt").read_text()
