"""Models that reason, refuse a temperature, cache, and count `max_tokens` against a rate limit."""

import asyncio
import re
import time
from datetime import date
from pathlib import Path
from typing import get_args

import pytest
import yaml

from benchmarks.hosted_model import PRICES, HostedModel
from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import Meter, OutOfBudget
from promptsearch.config.models import ModelConfig
from promptsearch.models.gateway import Gateway
from promptsearch.models.model import connect
from promptsearch.models.retirement import shutdown_dates
from promptsearch.prompt.message import Message
from tests.support import parity
from tests.support.calls import ask_all, failure
from tests.support.servers import completion

ROOT = Path(__file__).parents[2]
LONG = Message("system", "Route each ticket well. " * 333)  # 2,000 tokens
each_api = pytest.mark.parametrize("name", ["gpt-6-luna", "claude-haiku-5-5"])


def host(server, hosted):
    def answer(call):
        end = hosted.begin(call.body)
        time.sleep(0.01)  # so that calls overlap
        return (*end(), {})

    server.answer = answer
    return hosted


@pytest.fixture
def listed(server, monkeypatch):
    """Makes a config with the listed price, by moving the providers' own addresses to loopback."""
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_BASE_URL", server.url)
        monkeypatch.setenv(f"{provider}_API_KEY", "none")
    return lambda name, **more: {
        "provider": "anthropic" if "claude" in name else "openai",
        "model": name,
        **more,
    }


def send(config, requests, meter=None, role="task", **limits):
    async def calls():
        async with Gateway({role: connect(role, ModelConfig(**config))}, meter or Meter(), 8) as gateway:
            asked = (gateway.ask(role, each, "", **limits) for each in requests)
            return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(calls())


def batch(*start, size=24):
    return [[*start, Message("user", f"Ticket {n:02}")] for n in range(size)]


@each_api
def test_a_batch_reads_its_prompt_from_the_cache_and_the_meter_has_the_bill(server, listed, name):
    hosted, meter = host(server, HostedModel(lambda *_: "billing", lambda *_: 20)), Meter()
    answers = send(listed(name), batch(LONG, Message("user", "Hi"), Message("assistant", "sales")), meter)
    assert meter.spent.usd == pytest.approx(hosted.usd)
    assert hosted.usd < 0.35 * hosted.uncached_usd
    # Which call filled the cache shows neither in a prompt's cost nor in what a seed is charged.
    assert len({(round(each.usd, 12), round(each.cost.usd, 12)) for each in answers}) == 1
    assert sum(each.usd for each in answers) == pytest.approx(hosted.uncached_usd)


def test_only_the_first_call_of_a_batch_writes(server, listed):
    host(server, HostedModel(lambda *_: "billing"))
    answers = send(listed("claude-haiku-5-5"), batch(LONG))
    assert [bool(each.reply.cache_write_tokens) for each in answers] == [True, *[False] * 23]


@each_api
def test_no_write_is_paid_for_what_no_other_request_shares(server, listed, name):
    hosted = host(server, HostedModel(lambda *_: "billing"))
    send(listed(name), [[Message("system", f"{n} {LONG.content}"), Message("user", "Hi")] for n in range(4)])
    assert hosted.usd == pytest.approx(hosted.uncached_usd) and hosted.usd > 0


@pytest.mark.parametrize("is_stated", [False, True])
def test_the_cap_holds_when_every_call_is_billed_as_a_write(server, listed, is_stated):
    hosted, meter = host(server, HostedModel(lambda *_: "billing", forgets=True)), Meter(Cost(999, 0.005))
    price = {"input": 0.1, "output": 0.5} if is_stated else None
    answers = send(listed("gpt-6-luna", price=price, max_tokens=16), batch(LONG), meter)
    assert isinstance(answers[-1], OutOfBudget)
    assert 1.2 * hosted.uncached_usd < hosted.usd == pytest.approx(meter.spent.usd)
    assert hosted.usd <= 0.005


def test_a_server_that_refuses_the_marks_is_sent_none(server, listed):
    refusal = failure(400, "Unrecognized request argument supplied: prompt_cache_options")
    server.answer = lambda call: refusal if "prompt_cache" in str(call.body) else "fine"
    assert {each.reply.text for each in send(listed("gpt-6-luna"), batch(LONG, size=3))} == {"fine"}


def test_long_requests_service_tiers_and_long_lived_writes_have_their_prices(listed):
    haiku = connect("task", ModelConfig(**listed("claude-haiku-5-5")))
    assert haiku.usd(200_000, 0) == pytest.approx(5 * haiku.usd(50_000, 0) * 4)
    priority = connect("task", ModelConfig(**listed("gpt-6-luna", options={"service_tier": "priority"})))
    assert priority.price.input > PRICES["gpt-6-luna"][0]
    options = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    kept = connect("task", ModelConfig(**listed("claude-haiku-5-5", options=options)))
    assert kept.worst_usd(1000, 0) == pytest.approx(2 * kept.usd(1000, 0))


def test_the_room_that_a_proposer_needs_is_paid_for_once_and_charged_to_no_seed(server, listed):
    hosted = host(server, HostedModel(lambda *_: "A rule.", lambda *_: 5000))
    answers = send(listed("gpt-6.2-sol"), batch(size=9), role="proposer", max_tokens=32768, first_try=4096)
    assert {(each.reply.text, each.cost) for each in answers} == {("A rule.", answers[0].cost)}
    assert hosted.empty_replies == 1


def test_three_seeds_lose_one_proposal_between_them_to_a_proposer_that_reasons(workspace, model):
    def thinking(call):
        is_short = call.model == "proposer" and call.body["max_tokens"] < 5000
        return completion(call, "", "length") if is_short else parity.answer(call)

    model.answer = thinking
    workspace.configure({"search.budget": {"usd": 2}})
    workspace.cli("run", "--search-only")
    limits = [call.body["max_tokens"] for call in model.calls_to("proposer")]
    assert len(limits) > 3 and sum(limit < 5000 for limit in limits) == 1
    assert parity.RULE in workspace.read("out/winner.txt")


def test_a_model_with_no_more_room_gives_its_cut_off_reply(server):
    too_large = failure(400, "max_tokens is too large: 16384. This model supports at most 8192.")
    server.answer = lambda call: (
        too_large if call.body["max_tokens"] > 8192 else completion(call, "A", "length")
    )
    config = {"provider": "openai", "model": "m", "base_url": server.url}
    (answer,) = send(config, batch(size=1), role="proposer", max_tokens=32768, first_try=4096)
    assert answer.reply.finish == "length"


def test_the_default_max_tokens_shrinks_under_a_rate_limit_and_no_reply_is_cut_for_it(server):
    def answer(call):
        limit = call.body["max_tokens"]
        if len(server.calls) == 20:
            return failure(429)
        if "long" in call.text:
            return completion(call, "word " * 200) if limit > 250 else completion(call, "word", "length")
        return "even"

    server.answer = answer
    *_, last = ask_all(server, [*map(str, range(30)), "long"], concurrency=1)
    assert [call.body["max_tokens"] for call in server.calls] == [4096] * 20 + [64] * 12 + [4096]
    assert last.reply.finish == "stop"


def test_the_sdks_lists_of_retiring_models_are_read():
    from anthropic._data import DEPRECATED_MODELS

    assert shutdown_dates()["gpt-4.1-mini"] == date(2027, 1, 14)
    assert DEPRECATED_MODELS.keys() <= shutdown_dates().keys()


def test_no_page_example_or_message_names_a_retiring_model():
    from anthropic.types import Model

    patterns = ("README.md", "search.yaml", "docs/*.md", "examples/**/*.*", "promptsearch/**/*.py")
    texts = [file.read_text(errors="replace") for each in patterns for file in ROOT.glob(each)]
    # The cap must hold for whoever still uses such a model, so the table of how it is billed may name it.
    texts = [re.sub(r"(?m)^IMAGE_WEIGHTS = .*", "", text) for text in texts]
    named = {name for text in texts for name in re.findall(r"\b(?:gpt-|o\d-|claude-[a-z]+-)[\w.-]*\w", text)}
    assert "gpt-6-luna" in named
    assert not named & shutdown_dates().keys()
    # Anthropic's SDK drops a model from all its lists once it has shut down.
    assert {name for name in named if name.startswith("claude")} <= set(get_args(get_args(Model)[0]))


def test_doctor_and_run_name_a_retiring_model_with_its_date_and_the_way_out(workspace, model):
    workspace.configure({"models.task.model": "gpt-4.1-mini", "search.trials": 1})
    workspace.commit()
    for command in (["doctor"], ["run", "--dry-run"], ["run", "--search-only", "--seeds", "7"]):
        said = workspace.cli(*command).output
        assert len(re.findall(r"`gpt-4.1-mini` .* 2027-01-14.*migrate_to", said)) == 1, said


def figures(workspace):
    said = workspace.cli("run", "--dry-run").stdout
    found = re.search(r"Calls +about ([\d,]+).*\n +Cost +about \$([\d.]+); up to \$5", said)
    return int(found[1].replace(",", "")), float(found[2]), said


def test_the_dry_run_follows_rewrites_limits_and_doctors_sizes(workspace, model):
    def wordy(call):
        reply = completion(call, parity.answer(call))
        reply["usage"]["completion_tokens"] += 280 if call.model == "task" else 3000
        return reply

    model.answer = wordy
    search = {"algorithm": "rewrite", "max_attempts": 1, "budget": {"calls": 5000, "usd": 5}}
    workspace.configure({"search": search, "models.task.max_tokens": 512})
    workspace.commit()
    _, guessed, said = figures(workspace)
    assert "`promptsearch doctor` measures it" in said
    workspace.cli("doctor")
    calls, usd, _ = figures(workspace)
    workspace.cli("run")
    spend = workspace.json("out/manifest.json")["spend"]
    # Here the three seeds find the same winner and share its scores, which no estimate can count on.
    assert spend["calls"] <= calls < 3 * spend["calls"]
    assert guessed < spend["usd"] <= usd < 3 * spend["usd"]


def documented_hosts():
    section = (ROOT / "docs/models.md").read_text().partition("## Other hosts")[2]
    return yaml.safe_load(re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1].replace("task: #", "- #"))


@pytest.mark.parametrize("config", documented_hosts(), ids=lambda config: config["model"])
def test_each_documented_host_is_priced_and_gets_its_path_and_key(server, monkeypatch, config):
    assert connect("task", ModelConfig(**config)).price is not None
    path = re.sub(r"https?://[^/]+", "", config["base_url"])
    if key := config.get("api_key_env"):
        monkeypatch.setenv(key, "the-key")
    (answer,) = ask_all(server, ["Hi"], **config | {"base_url": server.url.removesuffix("/v1") + path})
    (call,) = server.calls
    assert (answer.reply.text, call.path) == ("fine", f"{path}/chat/completions")
    assert call.headers.get("authorization") == ("Bearer the-key" if key else None)
