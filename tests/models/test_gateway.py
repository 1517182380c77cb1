"""Retries, pacing, caps and the journal, against a server that misbehaves."""

import random
import socket
import threading
import time

import pytest

from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import Meter, OutOfBudget
from promptsearch.errors import ServiceError
from promptsearch.models.throttle import Throttle
from promptsearch.records.journal import Journal
from tests.support.calls import ask, ask_all, failure, in_turn
from tests.support.servers import completion

MANY = [f"Case {n}" for n in range(60)]


@pytest.fixture
def hang():
    """Keeps a call unanswered until the test has ended."""
    ended = threading.Event()
    yield lambda: ended.wait() and "too late"
    ended.set()


def clocked(server, answer):
    times = []
    server.answer = lambda call: (times.append(time.monotonic()), answer(call))[1]
    return times


@pytest.mark.parametrize("fault", [failure(429), failure(500), failure(529), failure(408), ConnectionError()])
def test_a_passing_fault_is_retried_and_counted(server, fault):
    server.answer, meter = in_turn(fault, fault, "even"), Meter()
    assert ask(server, meter=meter).reply.text == "even"
    assert meter.spent.calls == len(server.calls) == 3


def test_a_call_is_timed_until_its_reply(server):
    server.answer, started = lambda call: time.sleep(0.05) or "even", time.monotonic()
    assert 0.05 <= ask(server).seconds <= time.monotonic() - started


def test_a_call_that_timed_out_is_charged_at_its_worst_case(server, hang):
    server.answer, meter = lambda call: hang() if call is server.calls[0] else "even", Meter()
    assert ask(server, meter=meter, timeout=0.4, max_tokens=1000).reply.text == "even"
    assert meter.spent.usd > 1000 * 1.6 / 1e6


@pytest.mark.parametrize("header", [{"Retry-After": "0.3"}, {"retry-after-ms": "300"}])
def test_retry_after_holds_back_every_call(server, header):
    times = clocked(server, in_turn(failure(429, headers=header), "even"))
    ask_all(server, "abc", concurrency=1)
    assert min(times[1:]) - times[0] >= 0.3


def test_requests_per_minute_holds(server):
    times, started = clocked(server, lambda call: "even"), time.monotonic()
    ask_all(server, MANY[:8], requests_per_minute=1200)
    assert all(arrived - started >= 0.05 * n for n, arrived in enumerate(sorted(times)))


def test_concurrency_backs_off_and_recovers():
    throttle = Throttle(16)
    before = time.monotonic()
    for _ in range(16):
        throttle.failed(before, rate_limited=True)
    assert throttle.limit == 8
    throttle.failed(time.monotonic(), rate_limited=True)
    assert throttle.limit == 4
    for _ in range(99):
        throttle.succeeded()
    assert throttle.limit == 16


@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        (failure(401), "api_key_env"),
        (failure(404), "Check `model`"),
        (failure(429, code="insufficient_quota"), "Add credit"),
        (failure(429, headers={"Retry-After": 86400}), "Try later"),
    ],
)
def test_a_lasting_fault_fails_at_once_and_queued_calls_are_not_sent(server, fault, cure):
    server.answer = lambda call: fault
    errors = ask_all(server, MANY, concurrency=4)
    assert all(isinstance(error, ServiceError) and cure in str(error) for error in errors)
    assert len(server.calls) <= 4


def test_a_server_that_is_not_there_is_given_up_on_quickly(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ServiceError, match=r"failed 4 times.*base_url"):
            ask(server, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")


@pytest.mark.parametrize("seed", range(6))
def test_no_cap_is_exceeded_even_when_every_reply_is_as_dear_as_it_can_be(server, seed):
    rng, billed = random.Random(seed), []
    options = {"tools": [{"description": "x" * rng.choice([1, 4000])}]}

    def dearest(call):
        if (roll := rng.random()) < 0.2:
            return failure(503)
        usage = {"prompt_tokens": len(call.text) + len(str(options)), "completion_tokens": 100}
        billed.append((usage["prompt_tokens"] * 0.4 + 100 * 1.6) / 1e6)
        return completion(call, "even" if roll < 0.9 else None) | {"usage": usage}

    cap = Cost(rng.randint(5, 50), rng.uniform(0.003, 0.008))
    server.answer, meter = dearest, Meter(cap)
    answers = ask_all(server, MANY, meter=meter, concurrency=2 ** (seed + 1), max_tokens=100, options=options)
    assert any(isinstance(answer, OutOfBudget) for answer in answers)
    assert 0 < len(server.calls) == meter.spent.calls <= cap.calls
    assert sum(billed) == pytest.approx(meter.spent.usd) and sum(billed) <= cap.usd


def test_the_minutes_cap_ends_a_call_that_hangs(server, hang):
    server.answer = lambda call: hang()
    with pytest.raises(OutOfBudget, match="minutes"):
        ask(server, meter=Meter(minutes=0.005))


def test_replies_and_spend_are_journalled_but_an_outage_is_not(server, tmp_path):
    replies, spend = tmp_path / "replies", Journal(tmp_path / "spend")
    server.answer = in_turn("first", failure(503))
    ask_all(server, "ab", concurrency=1, journal=replies, meter=Meter(journal=spend), retry_minutes=0)
    server.answer, meter = lambda call: "later", Meter(journal=spend)
    answers = ask_all(server, "ab", journal=replies, meter=meter)
    assert [answer.reply.text for answer in answers] == ["first", "later"]
    assert meter.spent.calls == len(server.calls) == 3


def test_retries_ask_the_search_to_stop_before_they_take_what_is_reserved(server):
    def spend(answer):
        meter, warned = Meter(Cost(140, 1)), []
        server.answer = lambda call: warned.append(meter.running_out) or answer(call)
        with meter.reserve(Cost(80)):
            ask_all(server, MANY, meter=meter, concurrency=1)
        return meter.spent.calls, warned

    assert spend(lambda call: "even") == (60, [None] * 60)
    spent, warned = spend(lambda call: "even" if len(server.calls) % 8 else failure(503))
    assert spent < 50 and warned[0] is None and warned[-10:] == ["calls"] * 10
