"""A simulated current model behind OpenAI's and Anthropic's APIs. It reasons, caches, and keeps its own bill.

Replies have the fields that the two SDKs describe. It shares no code with the prices that it is there to check.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

# Dollars per million tokens: input, cache read, cache write, output.
PRICES = {
    "gpt-6-luna": (0.1, 0.01, 0.125, 0.5),
    "gpt-6.2-sol": (2, 0.1, 2.5, 10),
    "claude-haiku-5-5": (0.1, 0.01, 0.125, 0.5),
    "claude-sonnet-5-6": (2, 0.1, 2.5, 10),
}
LEAST_CACHED = 1024


@dataclass
class HostedModel:
    say: Callable[[str, str], str]
    """The answer, given the model's name and the request's text."""
    reasoning: Callable[[str, str], int] = lambda model, text: 0
    """The tokens that it thinks for first."""
    forgets: bool = False
    """Its cache never hits, as when each request reaches another machine."""
    usd: float = 0.0
    uncached_usd: float = 0.0
    """What the same tokens would have cost with no cache."""
    empty_replies: int = 0
    _cache: set = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def begin(self, body):
        """Takes a request. Calling the result ends it: only then can another request read what it cached."""
        model, is_claude = body["model"], body["model"].startswith("claude")
        for name in ("temperature",) if is_claude else ("max_tokens", "temperature"):
            if name in body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                return lambda message=message: (400, {"error": {"message": message}})
        blocks = [
            *_blocks(body.get("system", [])),
            *(b for m in body["messages"] for b in _blocks(m["content"])),
        ]
        text = "\n".join(block["text"] for block in blocks)
        prefix = _cached_part(blocks, body, is_claude)
        is_hit = (model, prefix) in self._cache and not self.forgets
        sent, cached = _tokens(text), _tokens(prefix) if _tokens(prefix) >= LEAST_CACHED else 0
        read, written = (cached, 0) if is_hit else (0, cached)

        limit, answer = body["max_tokens" if is_claude else "max_completion_tokens"], self.say(model, text)
        wanted = self.reasoning(model, text) + _tokens(answer)
        received, answer = min(limit, wanted), answer if wanted <= limit else ""

        def end():
            per_input, per_read, per_write, per_output = PRICES[model]
            fresh = sent - cached
            with self._lock:
                self._cache.add((model, prefix))
                self.usd += (
                    fresh * per_input + read * per_read + written * per_write + received * per_output
                ) / 1e6
                self.uncached_usd += (sent * per_input + received * per_output) / 1e6
                self.empty_replies += not answer
            reply = _message if is_claude else _completion
            return 200, {"model": model, **reply(answer, sent, read, written, received)}

        return end


def _tokens(text):
    return (len(text) + 3) // 4


def _blocks(content):
    return [{"text": content}] if isinstance(content, str) else content


def _cached_part(blocks, body, is_claude):
    """The text up to the last mark. Unless told not to, OpenAI sets one at the end of the request."""
    marked = [n for n, b in enumerate(blocks, 1) if b.keys() & {"cache_control", "prompt_cache_breakpoint"}]
    if not is_claude and body.get("prompt_cache_options", {}).get("mode") != "explicit":
        marked.append(len(blocks))
    return "\n".join(block["text"] for block in blocks[: max(marked, default=0)])


def _completion(answer, sent, read, written, received):
    choice = {"finish_reason": "stop" if answer else "length", "message": {"content": answer}}
    usage = {
        "prompt_tokens": sent,
        "completion_tokens": received,
        "total_tokens": sent + received,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "completion_tokens_details": {"reasoning_tokens": received - _tokens(answer)},
    }
    return {"choices": [choice], "usage": usage}


def _message(answer, sent, read, written, received):
    usage = {
        "input_tokens": sent - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": received,
    }
    content = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": answer}]
    return {"content": content, "stop_reason": "end_turn" if answer else "max_tokens", "usage": usage}
