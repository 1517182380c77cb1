"""What each hosted provider sends, to whom, and what it makes of the answer."""

import json
import time

import pytest
from pydantic import ValidationError

from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.access import MissingKey
from promptsearch.models.model import connect
from tests.support.calls import ask, ask_all, failure, in_turn
from tests.support.servers import ScriptedModel, completion

KEY = "k3y-0123456789abcdef"
AZURE = {"provider": "azure", "api_version": "2024-10-21"}
PROVIDERS = {"openai": {}, "azure": AZURE, "anthropic": {"provider": "anthropic"}}
KEY_HEADERS = {"openai": "authorization", "azure": "api-key", "anthropic": "x-api-key"}
ADDRESSES = {"openai": "OPENAI_BASE_URL", "azure": "AZURE_OPENAI_ENDPOINT", "anthropic": "ANTHROPIC_BASE_URL"}
AMBIENT = [
    *("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    *("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
]
each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def chat(finish="stop", usage=None, **message):
    return {"model": "m-1", "choices": [{"finish_reason": finish, "message": message}], "usage": usage}


def claude(*blocks, stop="end_turn", **usage):
    return {"model": "claude-1", "content": list(blocks), "stop_reason": stop, "usage": usage}


def saying(text):
    """A reply that every provider can read."""
    return chat(content=text) | claude({"type": "text", "text": text})


@pytest.fixture
def ambient(monkeypatch, server):
    server.answer = lambda call: saying("fine")
    for name in AMBIENT:
        monkeypatch.setenv(name, f"ambient-{name}")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: ambient-gateway")
    monkeypatch.setenv("MY_KEY", KEY)


@each_provider
@pytest.mark.parametrize("named", [None, "MY_KEY"])
def test_a_configured_address_gets_the_named_key_and_nothing_ambient(server, ambient, provider, named):
    ask(server, api_key_env=named, **PROVIDERS[provider])
    (call,) = server.calls
    assert "ambient" not in str(call.headers)
    keys = {name: call.headers[name].split()[-1] for name in KEY_HEADERS.values() if name in call.headers}
    assert keys == ({KEY_HEADERS[provider]: KEY} if named else {})


@each_provider
def test_the_usual_key_goes_to_the_providers_own_address(server, ambient, monkeypatch, provider):
    monkeypatch.setenv(ADDRESSES[provider], server.url)
    usual = ModelConfig(**{"provider": "openai", "model": "m"} | PROVIDERS[provider]).key_variable
    ask(server, base_url=None, **PROVIDERS[provider])
    assert server.calls[0].headers[KEY_HEADERS[provider]].split()[-1] == f"ambient-{usual}"

    monkeypatch.delenv(usual)
    with pytest.raises(MissingKey, match=usual):
        ask(server, base_url=None, **PROVIDERS[provider])
    assert len(server.calls) == 1


@each_provider
def test_a_redirect_is_not_followed(server, serve, ambient, provider):
    other = serve(ScriptedModel(lambda call: "fine"))
    server.answer = lambda call: (307, {}, {"Location": other.url})
    with pytest.raises(ServiceError, match=r"HTTP 307.*base_url"):
        ask(server, api_key_env="MY_KEY", **PROVIDERS[provider])
    assert other.calls == []


@each_provider
def test_keys_and_header_values_never_come_back(server, ambient, monkeypatch, provider):
    monkeypatch.setenv("PROXY_TOKEN", "pr0xy-secret-value")
    settings = {"api_key_env": "MY_KEY", "headers": {"X-Proxy": "Bearer ${PROXY_TOKEN}"}} | PROVIDERS[
        provider
    ]
    server.answer = in_turn(saying(f"{KEY}, pr0xy-secret-value"), failure(401, f"{KEY} pr0xy-secret-value"))
    assert ask(server, **settings).reply.text == "[key], [key]"
    assert server.calls[0].headers["x-proxy"] == "Bearer pr0xy-secret-value"
    with pytest.raises(ServiceError, match=r"Check MY_KEY(.|\n)*\[key\] \[key\]"):
        ask(server, **settings)


def test_a_stand_in_key_does_not_alter_answers(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "in")
    assert ask(server, api_key_env="MY_KEY").reply.text == "fine"


def test_azure_routes_by_deployment_and_version(server):
    ask(server, base_url=server.url.removesuffix("/v1"), model="prod", **AZURE)
    assert server.calls[0].path == "/openai/deployments/prod/chat/completions?api-version=2024-10-21"


def test_azure_signs_in_with_a_token_and_renews_it(server, ambient, monkeypatch):
    identity = pytest.importorskip("azure.identity", reason="needs the `azure` extra")
    from azure.core.credentials import AccessToken
    from azure.core.exceptions import ClientAuthenticationError

    tokens = ["first-token-value", "second-token-value"]

    class Credential:
        def get_token(self, scope, **_):
            assert scope == "https://cognitiveservices.azure.com/.default"
            if not tokens:
                raise ClientAuthenticationError("nobody is signed in")
            return AccessToken(tokens.pop(0), int(time.time()))

    monkeypatch.setattr(identity, "DefaultAzureCredential", Credential)
    server.answer = lambda call: call.headers["authorization"]
    answers = ask_all(server, "ab", concurrency=1, token_credential=True, **AZURE)
    sent = [call.headers["authorization"] for call in server.calls]
    assert sent == ["Bearer first-token-value", "Bearer second-token-value"]
    assert [answer.reply.text for answer in answers] == ["Bearer [key]"] * 2
    assert "api-key" not in server.calls[0].headers
    with pytest.raises(ServiceError, match="az login"):
        ask(server, token_credential=True, **AZURE)


def test_anthropic_speaks_its_own_api(server):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hi"}]
    server.answer = lambda call: claude(*blocks, input_tokens=5, cache_read_input_tokens=20, output_tokens=9)
    answer = ask(server, provider="anthropic", max_tokens=50)
    (call,) = server.calls
    assert call.path == "/v1/messages" and "anthropic-version" in call.headers
    user = {"role": "user", "content": "Hello"}
    assert call.body == {"model": "task", "system": "Be brief.", "messages": [user], "max_tokens": 50}
    assert (answer.reply.text, answer.reply.model) == ("Hi", "claude-1")
    assert answer.usd == pytest.approx((25 * 0.4 + 9 * 1.6) / 1e6)


def test_anthropic_may_refuse_a_temperature(server):
    server.answer = in_turn(failure(400, "temperature: Extra inputs are not permitted"), saying("even"))
    assert ask(server, provider="anthropic", temperature=0).reply.model == "claude-1 (sent no temperature)"
    assert ["temperature" in call.body for call in server.calls] == [True, False]


def test_options_pass_through_and_tool_calls_read_alike(server):
    tools = [{"name": "route"}]
    function = {"function": {"name": "route", "arguments": '{"to": "légal", "at": 1}'}}
    block = {"type": "tool_use", "name": "route", "input": {"at": 1, "to": "légal"}}
    server.answer = in_turn(chat(tool_calls=[function]), claude(block), chat(tool_calls=[function] * 2))
    expected = '{"name": "route", "arguments": {"at": 1, "to": "légal"}}'
    assert ask(server, options={"tools": tools}).reply.text == expected
    assert ask(server, options={"tools": tools}, provider="anthropic").reply.text == expected
    assert [call.body["tools"] for call in server.calls] == [tools] * 2
    assert json.loads(ask(server).reply.text) == [json.loads(expected)] * 2


@pytest.mark.parametrize(
    ("provider", "answer", "finish"),
    [
        ("azure", failure(400, "The response was filtered", code="content_filter"), "refusal"),
        ("openai", {"choices": [{"finish_reason": "content_filter"}]}, "refusal"),
        ("openai", {"choices": [{"finish_reason": "MAX_TOKENS"}]}, "length"),
        ("openai", chat(content=None, refusal="I cannot."), "refusal"),
        ("openai", chat("length", content="Once upon"), "length"),
        ("anthropic", claude(stop="refusal"), "refusal"),
        ("anthropic", failure(400, "Output blocked by content filtering policy"), "refusal"),
        ("anthropic", claude({"type": "text", "text": "Once"}, stop="max_tokens"), "length"),
    ],
)
def test_a_refusal_or_a_cut_off_answer_is_a_result(server, provider, answer, finish):
    server.answer = lambda call: answer
    assert ask(server, **PROVIDERS[provider]).reply.finish == finish
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (chat(content=None), ""),
        (chat(content=None, reasoning_content="It is odd."), ""),
        (chat(content="<think>It is odd.</think>\neven"), "even"),
        (chat(content="<reasoning>Asked for.</reasoning>"), "<reasoning>Asked for.</reasoning>"),
        (chat(content=[{"type": "thinking"}, {"type": "text", "text": "even"}]), "even"),
        (chat(content="even", usage={"prompt_tokens": 0, "completion_tokens": "many"}), "even"),
    ],
)
def test_reasoning_is_not_graded_and_a_reply_without_usage_is_not_free(server, answer, text):
    server.answer = lambda call: answer
    found = ask(server)
    assert (found.reply.text, found.usd > 0) == (text, True)


def test_reasoning_that_only_the_total_shows_is_paid_for(server):
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 511}
    server.answer = lambda call: chat(content="even", usage=usage)
    assert ask(server).reply.output_tokens == 501


@pytest.mark.parametrize(
    "answer", [{"choices": []}, {"error": "busy"}, chat("error", content="ev"), [], None]
)
def test_a_success_without_a_reply_is_retried_and_never_an_answer(server, answer):
    server.answer = in_turn(answer, "even")
    assert ask(server).reply.text == "even"
    server.answer = lambda call: answer
    with pytest.raises(ServiceError, match="held no reply"):
        ask(server)


def test_a_refused_option_is_named_and_never_dropped(server):
    server.answer = lambda call: failure(400, "Unsupported parameter: 'top_p'. Use 'temperature' instead.")
    with pytest.raises(InputError, match=r"under models\.task(.|\n)*top_p"):
        ask(server, temperature=0, options={"top_p": 0.5})
    assert len(server.calls) == 1


def test_a_value_out_of_range_is_not_taken_for_a_refused_parameter(server):
    server.answer = lambda call: failure(
        400, "max_tokens is too large: 9999. This model supports at most 99."
    )
    with pytest.raises(InputError, match="too large"):
        ask(server)
    assert len(server.calls) == 1


def test_a_model_that_only_reasons_is_a_fault_of_the_config_but_one_such_reply_is_a_result(server):
    thinking = chat("length", content="<think>Okay, so")
    server.answer = lambda call: thinking
    last = ask_all(server, map(str, range(99)), concurrency=1, max_tokens=16)[-1]
    assert "Raise models.task.max_tokens" in str(last)
    assert len(server.calls) == 10

    server.answer = in_turn(thinking, "even", thinking)
    answers = ask_all(server, map(str, range(20)), concurrency=1)
    assert [answer.reply.text for answer in answers] == ["", "even", *[""] * 18]


@pytest.mark.parametrize("text", ["parcel number " * 2300, "包裹已经到达" * 1800], ids=["English", "Chinese"])
def test_a_truncated_request_is_said_plainly(server, text):
    ask(server, text)
    server.answer = lambda call: completion(call, "even") | {"usage": {"prompt_tokens": 2050}}
    assert ask(server, text).reply.note == "the server truncated the request"
    last = ask_all(server, [f"{n} {text}" for n in range(10)], concurrency=1)[-1]
    assert isinstance(last, InputError) and "read only 2,050 tokens: the server truncated" in str(last)


def test_a_request_that_is_only_a_little_over_the_window_is_noticed(server):
    server.answer = lambda call: completion(call, "even") | {"usage": {"prompt_tokens": 2048}}
    assert not ask(server, "The parcel arrived late and the box was damaged. " * 204).reply.note
    assert "truncated" in ask(server, "The parcel arrived late and the box was damaged. " * 260).reply.note


def test_a_price_is_known_only_at_the_providers_address():
    def price(**settings):
        return connect(
            "task", ModelConfig(**{"provider": "openai", "model": "gpt-4.1-mini"} | settings)
        ).price

    assert (price().input, price().output) == pytest.approx((0.4, 1.6))
    assert price(provider="anthropic", model="claude-haiku-4-5").output == pytest.approx(5)
    assert price(**AZURE).input > 0
    assert price(base_url="http://127.0.0.1:1/v1") is None
    assert price(model="our-own") is None


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"provider": "azure"}, "needs `api_version`"),
        ({"api_version": "2024-10-21"}, "no use for"),
        ({"provider": "local", "options": {"top_p": 1}}, "no use for"),
        ({"options": {"n": 5}}, "search.repeats"),
        ({"options": {"max_completion_tokens": 5}}, "Set `max_tokens`"),
        ({"headers": {"X-A": "${oops"}}, "NAME"),
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, "no password"),
        ({"api_key_env": "sk-abc"}, "not the key itself"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(settings, cure):
    with pytest.raises(ValidationError, match=cure):
        ModelConfig(**{"provider": "openai", "model": "m"} | settings)
