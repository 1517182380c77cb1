import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field

import pytest

import promptsearch
from promptsearch import InputError, ServiceError, aoptimize, optimize
from promptsearch.api.cases import evalset_of
from tests.support import parity
from tests.support.parity import BASELINE, BETTER, RULE
from tests.support.servers import ScriptedModel, model_config


def pairs(count):
    return [(case["input"], case["expected"]) for case in parity.cases(count, 0, 0)]


def chat(messages):
    """The parity world in all three roles."""
    system, user = messages[0]["content"], messages[-1]["content"]
    if "<instructions>" in user:
        return f"```\n{BETTER}```"
    if '"criteria"' in user:
        data = json.loads(user)
        return json.dumps({"reason": "checked", "score": int(data["output"] in data["expected"])})
    return ("even", "odd")[int(user.split()[1]) % 2] if RULE in system else "even"


def recording(seen, answer=chat):
    def model(messages):
        seen.append(messages)
        return answer(messages)

    return model


def held_out_of(cases):
    evalset = evalset_of(cases, None)
    return {text for text, _ in cases} - {case.input for case in (*evalset.tuning, *evalset.validation)}


@dataclass
class Agent:
    instructions: str = BASELINE
    memory: list = field(default_factory=list)

    def ask(self, text):
        self.memory.append(text)
        assert len(self.memory) == 1
        return chat([{"content": self.instructions}, {"content": text}])


@pytest.mark.parametrize("count", range(4, 11))
def test_a_handful_of_cases_improves_but_is_unproven(count):
    result = optimize(BASELINE, pairs(count), model=chat)
    assert (result.best_instructions, result.best_score) == (BETTER, 1)
    assert (result.improved, result.confirmed, result.unproven, result.applied) == (True, None, True, False)
    assert (result.trials[0].instructions, result.trials[0].score) == (BASELINE, result.base_score)
    assert result.base_score < 1


def test_a_gain_is_confirmed_once_on_cases_that_the_search_never_saw(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    seen, cases = [], pairs(86)
    result = optimize(BASELINE, cases, model=recording(seen), repeats=1, seeds=[1, 2], budget={"calls": 500})
    assert (result.improved, result.confirmed, result.unproven, result.spb_risk) == (True, True, False, False)
    assert (result.held_out.cases, result.held_out.winner_score) == (30, 1)
    assert (result.calls, result.usd) == (len(seen), None)
    held_out = held_out_of(cases)
    is_held_out = [any(text in messages[-1]["content"] for text in held_out) for messages in seen]
    assert is_held_out == [False] * (len(seen) - 60) + [True] * 60
    assert (list(tmp_path.iterdir()), tuple(capfd.readouterr())) == ([], ("", ""))


@pytest.mark.parametrize(("answer", "improved"), [("wrong", False), ("even", True)])
def test_a_gain_that_does_not_hold_is_not_confirmed_and_a_worse_winner_is_never_applied(answer, improved):
    agent, held_out = Agent(), held_out_of(pairs(60))

    def overfitted(messages):
        is_unseen = messages[-1]["content"] in held_out and RULE in messages[0]["content"]
        return answer if is_unseen else chat(messages)

    result = optimize(agent, pairs(60), model=overfitted, apply=True, repeats=1)
    assert (result.confirmed, result.improved, result.applied) == (False, improved, improved)
    assert agent.instructions == result.best_instructions == (BETTER if improved else BASELINE)


def test_without_a_gain_the_instructions_come_back_and_n_candidates_holds():
    drafts = (f"```\nSay odd or even, variant {n}.\n```" for n in range(99))
    told = []
    result = optimize(
        BASELINE, pairs(40), model=chat, proposer=lambda _: next(drafts), n_candidates=3, on_trial=told.append
    )
    assert (result.best_instructions, result.improved, result.confirmed) == (BASELINE, False, None)
    assert result.best_score == result.base_score
    assert [trial.number for trial in result.trials] == [0, 1, 2, 3]
    assert {trial.number for trial in told} == {0, 1, 2, 3}


def test_braces_in_instructions_proposals_and_criteria_are_plain_text():
    braces, seen = 'Reply as {"a": {{b}}} {% or {# {input}.', []
    result = optimize(
        f"{braces}\n",
        pairs(6),
        model=recording(seen),
        proposer=lambda _: f"```\n{braces}\n\n{RULE} {{{{expected}}}}\n```",
        criteria="like {{this}}",
    )
    assert result.best_instructions == f"{braces}\n\n{RULE} {{{{expected}}}}\n"
    graded = [json.loads(user["content"]) for _, user in seen if not user["content"].startswith("Parcel")]
    assert {data["criteria"] for data in graded} == {"like {{this}}"}
    sent = {system["content"] for system, user in seen if user["content"].startswith("Parcel")}
    assert sent == {f"{braces}\n", result.best_instructions}
    assert not result.spb_risk


def test_one_model_that_proposes_and_judges_is_flagged_unless_a_metric_replaces_the_judge():
    assert optimize(BASELINE, pairs(6), model=chat, criteria="right").spb_risk
    cases = [(text, {"word": word}) for text, word in pairs(6)]
    result = optimize(
        BASELINE,
        cases,
        model=chat,
        criteria="right",
        metric=lambda output, expected: output == expected["word"],
    )
    assert (result.spb_risk, result.best_score) == (False, 1)


def test_a_scorer_gets_the_whole_case_and_its_reason_reaches_the_proposer():
    async def scorer(output, case):
        return output == case["word"], "count on your fingers"

    seen = []
    cases = [{"input": text, "word": word} for text, word in pairs(20)]
    assert optimize(BASELINE, cases, model=chat, proposer=recording(seen), scorer=scorer).best_score == 1
    assert "count on your fingers" in seen[0][-1]["content"]


def test_a_config_plays_each_role_without_the_tasks_token_limit(serve):
    server = serve(ScriptedModel(lambda call: chat(call.messages)))
    config = model_config(server, "task", temperature=0, max_tokens=3)
    result = optimize(BASELINE, pairs(8), model=config, budget={"usd": 0.05})
    assert result.best_instructions == BETTER
    assert 0 < result.usd <= 0.05
    for call in server.calls:
        limit = call.body.get("max_tokens") or call.body["max_completion_tokens"]
        assert limit > 1000 if "<instructions>" in call.text else limit == 3


def test_both_forms_work_inside_a_running_loop_with_an_async_model():
    loops = set()

    async def model(messages):
        loops.add(asyncio.get_running_loop())
        return chat(messages)

    async def cell():
        awaited = await aoptimize(BASELINE, pairs(6), model=model)
        assert loops == {asyncio.get_running_loop()}
        return awaited, optimize(BASELINE, pairs(6), model=model)

    awaited, blocked = asyncio.run(cell())
    assert awaited == blocked
    assert blocked.improved


def test_interrupting_a_notebook_cell_stops_the_search():
    cancelled = []

    async def model(messages):
        os.kill(os.getpid(), signal.SIGINT)
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.append(True)

    async def cell():
        optimize(BASELINE, pairs(6), model=model, concurrency=1)

    loop, before = asyncio.new_event_loop(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            loop.run_until_complete(cell())
    finally:
        signal.signal(signal.SIGINT, before)
        loop.close()
    assert cancelled == [True]


def test_candidates_run_on_copies_and_only_apply_changes_the_agent():
    agent = Agent()
    assert optimize(agent, pairs(8), model=chat, run=Agent.ask).improved
    assert agent == Agent()
    assert optimize(agent, pairs(8), model=chat, run=Agent.ask, apply=True).applied
    assert agent == Agent(BETTER)


def test_an_error_is_no_score_and_leaves_the_agent_as_it_was():
    def run(agent, text):
        return 1 / 0 if RULE in agent.instructions else agent.ask(text)

    agent = Agent()
    with pytest.raises(ServiceError, match="ZeroDivisionError") as raised:
        optimize(agent, pairs(8), model=chat, run=run, apply=True)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert agent == Agent()


def test_an_outage_during_the_baseline_is_retried():
    failures = [ConnectionError(), TimeoutError()]

    def flaky(messages):
        if failures:
            raise failures.pop()
        return chat(messages)

    result = optimize(BETTER, pairs(8), model=flaky, concurrency=1)
    assert (result.base_score, result.improved) == (1, False)


@dataclass(frozen=True)
class FrozenAgent:
    instructions: str = BASELINE


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"instructions": " "}, "as text"),
        ({"apply": True}, "need an agent"),
        ({"instructions": FrozenAgent(), "apply": True}, "cannot be set"),
        ({"instructions": Agent(memory=[threading.Lock()]), "run": Agent.ask}, "cannot be copied"),
        ({"evalset": "cases.csv"}, "give a list"),
        ({"evalset": pairs(1) * 5}, "has 1"),
        ({"evalset": [*pairs(4), {"text": "Parcel 1"}]}, "evalset[4]"),
        ({"evalset": ["Parcel 1", "Parcel 2"]}, "needs an expected answer"),
        ({"model": None}, "no task model"),
        ({"model": "gpt"}, "give a config"),
        ({"model": {"provider": "openai", "modle": "x"}}, "model.modle: unknown key. Did you mean `model`?"),
        ({"n_candidates": 0}, "n_candidates: "),
        ({"metric": max, "scorer": max}, "not both"),
        ({"budget": {"calls": 5}}, "The minimum is"),
        ({"budget": {"usd": 5}}, "unknown"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(arguments, said):
    seen = []
    with pytest.raises(InputError, match=re.escape(said)):
        optimize(**{"instructions": BASELINE, "evalset": pairs(8), "model": recording(seen), **arguments})
    assert seen == []


def test_splits_are_by_count_whatever_the_order_and_keep_repeated_inputs_together():
    for count in range(2, 70):
        cases = pairs(count) + [(text.upper(), word) for text, word in pairs(count)]
        evalset, again = evalset_of(cases, None), evalset_of(reversed(cases), None)
        sizes = evalset.sizes()
        assert sum(sizes.values()) == 2 * count
        assert min(sizes["tuning"], sizes["validation"]) >= 2 * max(1, count // 5)
        assert sizes["holdout"] >= 20 if count >= 30 else sizes["holdout"] == 0
        assert [case.key for case in evalset.tuning] == [case.key for case in again.tuning]


def test_exports_load_lazily_and_need_no_git():
    code = (
        "import sys, promptsearch; assert 'pydantic' not in sys.modules; "
        "from promptsearch import *; assert 'git' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert set(promptsearch.__all__) <= set(dir(promptsearch))


def test_a_list_of_answers_must_say_what_it_means():
    def tagger(messages):
        if "<instructions>" in messages[-1]["content"]:
            return "```\nGive one tag.\n```"
        return "billing" if "one tag" in messages[0]["content"] else '["billing", "urgent"]'

    cases = [(text, ["billing", "urgent"]) for text, _ in pairs(6)]
    with pytest.raises(InputError, match=r"evalset\[0\]: the expected answer is a list"):
        optimize("Tag it.", cases, model=tagger)
    as_set, as_any = (optimize("Tag it.", cases, model=tagger, lists=it) for it in ("set", "alternatives"))
    assert (as_set.base_score, as_set.improved, as_any.base_score, as_any.improved) == (1, False, 0, True)


def test_an_outage_that_the_function_catches_is_not_confirmed():
    cases = pairs(86)
    held_out = held_out_of(cases)

    def model(messages):
        system, user = messages[0]["content"], messages[-1]["content"]
        return "Sorry, the service is busy." if user in held_out and RULE not in system else chat(messages)

    assert optimize(BASELINE, cases, model=model, repeats=1).confirmed is False


def test_a_context_that_would_not_be_sent_is_refused():
    cases = [
        {"input": word, "expected": "a", "context": f"All about {word}"} for word in ("tea", "rye", "oak")
    ]
    with pytest.raises(InputError, match="`context` looks like part of the case"):
        optimize("Use the context.", cases, model=pytest.fail, proposer=pytest.fail)
