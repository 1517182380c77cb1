"""Model families. A judge favours text from its own family, so the proposer should be of another."""

import re

from promptsearch.config.models import ModelConfig
from promptsearch.records.entries import Family

# Aggregators, clouds and local servers each wrap a model's name in their own way, but keep it whole.
_NAMES = {
    "gpt": r"(chat)?gpt[-_ ]?(\d(?!all)|oss)|chatgpt|o[134](?!\d)|codex|davinci",
    "claude": r"claude|sonnet|opus|haiku",
    "gemini": r"gemini|(code|med|pali)?gemma|bison",
    "llama": r"(code|tiny)?llama(?![-_.]?cpp)",
    "mistral": r"(mis|mix|minis|magis|codes|devs|pix)tral",
    "qwen": r"(code)?qwen|qwq",
    "deepseek": r"deepseek",
    "grok": r"grok",
    "command": r"command[-_](r|a|light|text)|aya",
    "phi": r"phi[-_]?\d",
    "nova": r"nova[-_](\d[-_])?(micro|lite|pro|premier)|titan",
    "smollm": r"smollm",
    "kimi": r"kimi|moonshot",
    "glm": r"(chat)?glm",
    "granite": r"granite",
    "jamba": r"jamba",
    "minimax": r"minimax",
    "olmo": r"olmo",
}
_MAKERS = {
    "openai": "gpt",
    "anthropic": "claude",
    "google": "gemini",
    "meta": "llama",
    "alibaba": "qwen",
    "xai": "grok",
    "cohere": "command",
    "amazon": "nova",
}


def compare_families(proposer: ModelConfig, judge: ModelConfig) -> Family:
    """Whether two models are of the same family, of different ones, or cannot be told."""
    ours, theirs = families_of(proposer), families_of(judge)
    if ours and theirs:
        return "same" if set(ours) & set(theirs) else "different"
    return "same" if proposer.model.casefold() == judge.model.casefold() else "unchecked"


def families_of(model: ModelConfig) -> list[str]:
    """The families that a model belongs to. A distilled one, such as deepseek-r1-distill-llama, has two."""
    if stated := (model.family or "").strip().casefold():
        return _named_in(stated) or [_MAKERS.get(stated, stated)]
    named = _named_in(model.model.casefold())
    if not named and model.provider in _MAKERS and not model.base_url:  # the maker's own service
        return [_MAKERS[model.provider]]
    return named


def _named_in(name: str) -> list[str]:
    found = {family: re.search(rf"(?<![a-z])({pattern})", name) for family, pattern in _NAMES.items()}
    starts = {family: match.start() for family, match in found.items() if match}
    return sorted(starts, key=starts.__getitem__)
