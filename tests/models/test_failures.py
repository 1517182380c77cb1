"""Errors as the providers document them: one case's result, or a stop that scores nothing."""

import pytest

from promptsearch.errors import InputError, ServiceError
from promptsearch.models.symptoms import FILTERED, TOO_LONG
from tests.support import parity
from tests.support.calls import ask, ask_all, failure

MODERATED = {
    "code": 403,
    "metadata": {"reasons": ["harassment"], "flagged_input": "my credit balance is too low"},
}
CYBER = failure(400, "This request was flagged for possible cybersecurity risk.", code="cyber_policy")
OVER_THE_WINDOW = failure(400, "This model's maximum context length is 4096 tokens.")
ODD = {
    "Gemini's filter": (
        {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]},
        "",
    ),
    "OpenRouter's moderation": (failure(403, "Your input was flagged", **MODERATED), FILTERED),
    "the same, in a success": ((200, failure(403, "Flagged", **MODERATED)[1], {}), FILTERED),
    "OpenAI's policy": (CYBER, FILTERED),
    "OpenAI's window": (failure(400, "Too many tokens", code="context_length_exceeded"), TOO_LONG),
    "OpenAI's rate": (failure(429, "Request too large for m on tokens per min (TPM)"), TOO_LONG),
    "Anthropic's window": (failure(400, "prompt is too long: 210000 tokens > 200000 maximum"), TOO_LONG),
    "Gemini's window": (
        failure(400, "The input token count (9) exceeds the maximum number of tokens"),
        TOO_LONG,
    ),
    "Bedrock's window": (failure(400, "Input is too long for requested model."), TOO_LONG),
    "vLLM's window": (OVER_THE_WINDOW, TOO_LONG),
    "a proxy's limit": (failure(413), TOO_LONG),
}


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_case_is_its_own_result(server, kind):
    error, note = ODD[kind]
    server.answer = lambda call: error if "odd one" in call.text else "even"
    odd, usual = ask_all(server, ["odd one", "usual"], concurrency=1)
    assert (odd.reply.finish, odd.reply.text, odd.reply.note) == ("refusal", "", note)
    assert usual.reply.text == "even"


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        (failure(400, "You have reached your specified API usage limits."), "spend limit"),
        (failure(400, "You have reached your specified workspace API usage limits."), "spend limit"),
        (failure(429, "x" * 500, details={"error_code": "enforced_spend_limit_reached"}), "spend limit"),
        (failure(429, type="insufficient_quota", code="project_spend_limit_exceeded"), "spend limit"),
        (failure(403, details={"error_code": "organization_on_hold"}), "suspended"),
    ],
)
def test_an_accounts_limit_stops_at_once_with_its_cure(server, error, cure):
    server.answer = lambda call: error
    with pytest.raises(ServiceError, match=cure):
        ask(server, provider="anthropic")
    assert len(server.calls) == 1


def test_a_suspension_is_never_scored_and_its_cases_are_asked_again(server, tmp_path):
    server.answer = lambda call: "even" if len(server.calls) == 1 else CYBER
    _, *stopped = ask_all(server, "abc", concurrency=1, journal=tmp_path / "replies")
    assert all(isinstance(each, ServiceError) and "suspended" in str(each) for each in stopped)
    server.answer = lambda call: "later"
    resumed = ask_all(server, "abc", journal=tmp_path / "replies")
    assert [each.reply.text for each in resumed] == ["even", "later", "later"]


def test_a_window_that_nothing_fits_is_the_configs_fault_and_leaves_no_result(server, tmp_path):
    texts = [f"Case {n}" for n in range(30)]
    server.answer = lambda call: OVER_THE_WINDOW
    last = ask_all(server, texts, concurrency=1, journal=tmp_path / "replies")[-1]
    assert isinstance(last, InputError) and "lower models.task.max_tokens" in str(last)
    assert len(server.calls) == 10
    server.answer = lambda call: "even"
    assert {each.reply.text for each in ask_all(server, texts, journal=tmp_path / "replies")} == {"even"}


def test_odd_cases_in_every_split_do_not_end_a_run(workspace, model):
    odd = {"Parcel 101 ": CYBER, "Parcel 116 ": OVER_THE_WINDOW, "Parcel 140 ": ODD["Gemini's filter"][0]}
    odd["Parcel 142 "] = OVER_THE_WINDOW

    def answer(call):
        errors = [error for text, error in odd.items() if text in call.text and call.model == "task"]
        if errors:
            return errors[0]
        return "OK" if "one word OK" in call.text else parity.answer(call)

    model.answer = answer
    workspace.cli("run", "--seeds", "7")
    assert workspace.json("out/manifest.json")["verdict"] == "proposed"
    assert max(entry.get("score", 0) for entry in workspace.ledger()) == 30 / 32
    assert TOO_LONG in workspace.read("out/trials.jsonl")
