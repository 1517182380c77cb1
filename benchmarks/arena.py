#!/usr/bin/env python3
"""A simulated model behind the OpenAI chat API, in a world where every prompt's true score is known.

    arena.py WORLD DIR [--seed N] [--port P] [--latency SECONDS]

writes DIR/prompt.txt and DIR/cases.jsonl, and serves on loopback:

    POST /v1/chat/completions   model "task" or "proposer"
    POST /truth {"text": ...}   a prompt's expected score on unseen cases
    GET  /usage                 calls, dollars at PRICES, peak concurrency

The task is ticket routing. A prompt gains from a right rule for a topic, and less from an example of
it; it loses from a wrong rule and from length; generic advice has small hidden effects either way, and
in some worlds a rule quietly harms another topic.

The proposer edits the first prompt that it finds in the request, from the tickets that the request
quotes, and replies with the whole new prompt in a code fence. It is fallible as real ones are: wrong
rules, padding, dropped rules, copied tickets. It does not read instructions, so the arena measures how
well a search spends its budget, not how well it words its requests.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PRICES = {"task": (0.4, 1.6), "proposer": (2.0, 8.0)}  # USD per million tokens in, out
QUEUES = ["billing", "shipping", "account", "hardware", "legal", "sales"]
OPENING = "You route support tickets."
BASELINE = f"{OPENING} Reply with one word, the queue: {', '.join(QUEUES)}."
TOPICS = [
    f"{colour} {thing}"
    for thing in ("plan", "parcel", "login", "router", "contract", "voucher", "invoice", "locker")
    for colour in ("amber", "cobalt", "ivory", "jade", "olive", "scarlet")
]
WORDS = """yesterday again urgent please still broken missing wrong twice late help manager order today
morning week email phone waiting nobody answered tried already thanks quickly office home update
""".split()  # noqa: SIM905
ADVICE = [
    f"Always {verb} the {noun} carefully before you settle on a queue for it."
    for verb in ("weigh", "reread", "question", "summarise", "note")
    for noun in ("tone", "urgency", "history", "wording", "request", "context")
]
RULE = re.compile(r"If it concerns the (\w+ \w+), answer (\w+)\.")
TICKET = re.compile(r"Ticket (\d{6}) about the (\w+ \w+):[a-z ]*\.")
SENTENCE = re.compile("|".join([RULE.pattern, TICKET.pattern, *map(re.escape, ADVICE)]))


@dataclass(frozen=True)
class Settings:
    topics: int = 16
    tail: float = 0.8  # Zipf exponent of topic frequency
    hard: float = 0.6  # share of topics that the baseline mostly gets wrong
    skill: float = 0.55  # chance that the proposer's rule for a failing topic is right
    jitter: float = 0.3  # share of outcomes that any change of wording redraws
    mislabelled: float = 0.03
    spill: float = 0.0  # share of topics whose rule harms another topic
    responsive: bool = True  # False: every prompt is exactly as good as the baseline
    sizes: tuple[int, int, int] = (150, 150, 150)  # tuning, validation, holdout


WORLDS = {
    "plain": Settings(),
    "longtail": Settings(topics=40, tail=0.5, sizes=(300, 200, 200)),
    "noisy": Settings(skill=0.35, jitter=0.7, mislabelled=0.08),
    "tangled": Settings(spill=0.5),
    "polished": Settings(hard=0.25, mislabelled=0.08, spill=0.2),
    "null": Settings(responsive=False, jitter=0.7),
}


def tokens(text: str) -> int:
    return -(-len(text) // 4)


class World:
    def __init__(self, settings: Settings, seed: int = 0) -> None:
        self.settings, self.seed = settings, seed
        rng = self._rng("world")
        topics = rng.sample(TOPICS, settings.topics)
        weights = [(rank + 1) ** -settings.tail for rank in range(len(topics))]
        self.share = {t: w / sum(weights) for t, w in zip(topics, weights, strict=True)}
        self.queue = {t: rng.choice(QUEUES) for t in topics}
        hard = set(rng.sample(topics, round(settings.hard * len(topics))))
        self.untaught = {t: 0.3 if t in hard else 0.9 for t in topics}
        self.advice = {line: rng.gauss(-0.003, 0.012) for line in ADVICE}
        sizes = zip(("tuning", "validation", "holdout"), settings.sizes, strict=True)
        splits = [split for split, size in sizes for _ in range(size)]
        self.cases = {}
        for number, split in zip(rng.sample(range(100000, 1000000), len(splits)), splits, strict=True):
            topic = rng.choices(topics, weights)[0]
            text = f"Ticket {number} about the {topic}: {' '.join(rng.choices(WORDS, k=14))}."
            label = self._other(topic, rng) if rng.random() < settings.mislabelled else self.queue[topic]
            self.cases[str(number)] = {"input": text, "expected": label, "split": split}
        self.harms = {t: rng.choices(topics, weights)[0] for t in topics if rng.random() < settings.spill}

    def _rng(self, *key: object) -> random.Random:
        return random.Random(repr((self.seed, *key)))

    def _other(self, topic: str, rng: random.Random) -> str:
        return rng.choice([q for q in QUEUES if q != self.queue[topic]])

    def _chance(self, prompt: str, topic: str) -> float:
        """The chance that `prompt`, its white space folded, sends a ticket on `topic` to its queue."""
        chance = self.untaught[topic]
        if not self.settings.responsive:
            return chance
        if f"about the {topic}:" in prompt:
            chance = max(chance, 0.7)
        rules = RULE.findall(prompt)
        if queues := [queue for about, queue in rules if about == topic]:
            chance = 0.05 + 0.9 * queues.count(self.queue[topic]) / len(queues)
        chance -= 0.45 * any(about != topic == self.harms.get(about) for about, _ in rules)
        chance += sum(effect for line, effect in self.advice.items() if line in prompt)
        return min(0.99, max(0.01, chance - max(0, tokens(prompt) - 300) / 10000))

    def truth(self, text: str) -> float:
        prompt, flipped = " ".join(text.split()), self.settings.mislabelled
        right = sum(share * self._chance(prompt, topic) for topic, share in self.share.items())
        return right * (1 - flipped) + (1 - right) * flipped / (len(QUEUES) - 1)

    def answer(self, text: str, draw: object = None) -> str:
        """Route the last ticket in `text`; everything before it is the prompt."""
        text = " ".join(text.split())
        tickets = list(TICKET.finditer(text))
        if not tickets or tickets[-1][2] not in self.queue:
            return "unknown"
        number, topic = tickets[-1].groups()
        prompt = text[: tickets[-1].start()]
        rng = self._rng(prompt, number, draw)
        luck = (rng if rng.random() < self.settings.jitter else self._rng(number)).random()
        return self.queue[topic] if luck < self._chance(prompt, topic) else self._other(topic, rng)

    def propose(self, text: str, draw: object = None) -> str:
        text = " ".join(text.split())
        rng = self._rng(text, draw)
        lines, end = [], max(text.find(OPENING), 0) + len(BASELINE)
        while found := SENTENCE.match(text, end + 1):
            lines.append(found[0])
            end = found.end()
        parent = " ".join([BASELINE, *lines])
        quoted = [self.cases[n] for n, _ in TICKET.findall(text) if n in self.cases]
        failures = [c["input"] for c in quoted if self.answer(f"{parent} {c['input']}") != c["expected"]]
        failing = list(dict.fromkeys(TICKET.findall(ticket)[0][1] for ticket in failures))
        for topic in failing[:3]:
            roll = rng.random()
            if roll < self.settings.skill + 0.2:
                queue = self.queue[topic] if roll < self.settings.skill else self._other(topic, rng)
                lines = [line for line in lines if f"concerns the {topic}," not in line]
                lines.append(f"If it concerns the {topic}, answer {queue}.")
        if lines and rng.random() < 0.15:
            lines.pop(rng.randrange(len(lines)))
        if rng.random() < 0.6:
            lines.append(rng.choice(ADVICE))
        if failures and rng.random() < 0.1:
            lines.append(rng.choice(failures))
        return "```\n" + "\n\n".join([BASELINE, *dict.fromkeys(lines)]) + "\n```"

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "prompt.txt").write_text(BASELINE + "\n")
        (folder / "cases.jsonl").write_text("".join(json.dumps(c) + "\n" for c in self.cases.values()))


class Arena(ThreadingHTTPServer):
    """Serves a world. `intercept(model, text)` may return an HTTP status to fail that request with."""

    request_queue_size = 256

    def __init__(self, world: World, port: int = 0, latency: float = 0.0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.world, self.latency = world, latency
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.intercept: Callable[[str, str], int | None] = lambda model, text: None
        self.usage: dict[str, float] = {"task": 0, "proposer": 0, "usd": 0.0, "peak": 0}
        self._seen: Counter[str] = Counter()
        self._active = 0
        self._lock = threading.Lock()

    def complete(self, request: dict[str, Any]) -> tuple[int, dict[str, Any]]:
        model = request["model"]
        if model not in PRICES:
            return 404, {"error": {"message": f"no model {model!r}", "code": "model_not_found"}}
        text = "\n".join(message["content"] for message in request["messages"])
        if status := self.intercept(model, text):
            return status, {"error": {"message": "injected fault"}}
        with self._lock:
            self._seen[text] += 1
            draw = request.get("seed", self._seen[text]) if request.get("temperature", 1) else None
            self._active += 1
            self.usage["peak"] = max(self.usage["peak"], self._active)
        time.sleep(self.latency)
        reply = (self.world.answer if model == "task" else self.world.propose)(text, draw)
        sent, received = tokens(text), tokens(reply)
        with self._lock:
            self._active -= 1
            self.usage[model] += 1
            self.usage["usd"] += (sent * PRICES[model][0] + received * PRICES[model][1]) / 1e6
        message = {"role": "assistant", "content": reply}
        return 200, {
            "id": "arena",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
        }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # headers and body leave together, so the client wakes once
    server: Arena

    def do_GET(self) -> None:
        self._send(200, self.server.usage)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/truth":
            self._send(200, {"score": self.server.world.truth(request["text"])})
        else:
            self._send(*self.server.complete(request))

    def _send(self, status: int, body: dict[str, Any]) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("world", choices=WORLDS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0)
    args = parser.parse_args()
    arena = Arena(World(WORLDS[args.world], args.seed), args.port, args.latency)
    arena.world.write(args.folder)
    print(arena.url, flush=True)
    arena.serve_forever()
