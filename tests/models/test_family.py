import pytest

from promptsearch.config.models import ModelConfig
from promptsearch.models.family import compare_families, families_of


def served(name, **settings):
    return ModelConfig(provider="openai", model=name, base_url="http://127.0.0.1:9/v1", **settings)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("gpt-4.1-mini-2025-04-14", "gpt"),
        ("openai/o3-mini", "gpt"),
        ("prod-GPT4o-eastus", "gpt"),
        ("gpt-oss:20b", "gpt"),
        ("ft:gpt-4o-mini:acme::x1", "gpt"),
        ("openrouter/anthropic/claude-3.5-sonnet", "claude"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude"),
        ("claude-opus-4@20250514", "claude"),
        ("meta.llama3-1-70b-instruct-v1:0", "llama"),
        ("llama3.2:3b-instruct-q4_K_M", "llama"),
        ("ollama/qwen2.5:7b", "qwen"),
        ("llama.cpp/Mixtral-8x7B", "mistral"),
        ("models/gemini-2.5-pro", "gemini"),
        ("amazon.nova-pro-v1:0", "nova"),
        ("HuggingFaceTB/SmolLM2-360M-Instruct", "smollm"),
        ("ollama/dolphin3", None),
        ("openai/my-model", None),
        ("gpt4all-falcon", None),
        ("demo1", None),
    ],
)
def test_the_family_is_found_through_any_wrapping(name, family):
    assert next(iter(families_of(served(name))), None) == family


@pytest.mark.parametrize(
    ("proposer", "judge", "result"),
    [
        (served("o4-mini"), served("openai/gpt-4o"), "same"),
        (served("gpt-4o"), served("claude-haiku-4-5"), "different"),
        (served("deepseek-r1-distill-llama-70b"), served("llama3.3"), "same"),
        (served("ours"), served("gpt-4o"), "unchecked"),
        (served("ours"), served("theirs"), "unchecked"),
        (served("ours"), served("ours"), "same"),
        (served("ours", family="OpenAI"), served("gpt-4o"), "same"),
        (served("gpt-4o-proxy", family="claude"), served("gpt-4o"), "different"),
        (served("ours", family="house"), served("theirs", family="House"), "same"),
    ],
)
def test_comparing(proposer, judge, result):
    assert compare_families(proposer, judge) == result
