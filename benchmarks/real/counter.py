"""The server that every side talks to. It counts calls and notional dollars, and keeps the task's replies on disk."""

import argparse
import hashlib
import json
import threading
import time
import urllib.request
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.arena import PRICES, tokens

LONGEST_WAIT = 3600
"""Seconds. A model on one core queues its calls, and a relayed reply takes as long as its writer does."""
CONCURRENCY = 64
"""Calls in flight. A server that decodes them together is about twice as fast."""


def chat(url, body):
    """Asks a server that has OpenAI's chat API, and returns the first choice."""
    request = urllib.request.Request(
        f"{url}/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=LONGEST_WAIT) as response:
        return json.load(response)["choices"][0]


class Task:
    """The task model at temperature 0. A reply from the cache is counted like any other."""

    def __init__(self, url, model, max_tokens, cache: Path):
        self._url, self._cache, self.max_tokens = url, cache, max_tokens
        self._settings = {"model": model, "max_tokens": max_tokens, "temperature": 0}
        cache.mkdir(parents=True, exist_ok=True)

    def __call__(self, messages):
        body = {
            **self._settings,
            "messages": [{**each, "content": each["content"].strip()} for each in messages],
        }
        file = self._cache / hashlib.sha256(json.dumps(body).encode()).hexdigest()
        if not file.exists():
            _write_whole(file, chat(self._url, body)["message"]["content"] or "")
        return file.read_text(encoding="utf-8")


class Relay:
    """A proposer by file: N.request is written, and N.reply is waited for. A request seen before gets its old reply."""

    def __init__(self, folder: Path):
        self._folder, self._seen, self._lock = folder, Counter(), threading.Lock()
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, messages):
        text = "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in messages)
        with self._lock:
            self._seen[text] += 1
            name = hashlib.sha256(f"{self._seen[text]} {text}".encode()).hexdigest()[:10]
        _write_whole(self._folder / f"{name}.request", text)
        reply = self._folder / f"{name}.reply"
        while not (reply.exists() and reply.stat().st_size):
            time.sleep(0.5)
        return reply.read_text(encoding="utf-8")


def parser_for(description):
    """Starts a command line with the options that every run on a real model has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--task-url", required=True)
    parser.add_argument("--task-model", default="task")
    parser.add_argument("--proposer", help="a compatible server's URL, or a folder for the relay's files")
    parser.add_argument("--proposer-model", default="proposer")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "promptsearch" / "benchmark")
    parser.add_argument("--seed", type=int, default=7)
    return parser


def serve(given, max_tokens):
    """Starts the counting server in front of the models that the command line names."""
    task = Task(given.task_url, given.task_model, max_tokens, given.cache)
    server = CountingServer(task, _proposer_of(given))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def _proposer_of(given):
    if not (given.proposer or "").startswith("http"):
        return Relay(Path(given.proposer or given.folder / "relay"))
    body = {"model": given.proposer_model}
    return lambda messages: chat(given.proposer, {**body, "messages": messages})["message"]["content"]


class CountingServer(ThreadingHTTPServer):
    request_queue_size = 2 * CONCURRENCY

    def __init__(self, task, proposer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.usage = {"task": task, "proposer": proposer}, Counter()
        self._lock = threading.Lock()

    def config(self):
        """The `models` section of a project that calls this server."""

        def model(role, **settings):
            price = dict(zip(("input", "output"), PRICES[role], strict=True))
            where = {"provider": "openai", "model": role, "base_url": self.url, "timeout": LONGEST_WAIT}
            return {**where, "price": price, **settings}

        task = model("task", temperature=0, max_tokens=self.models["task"].max_tokens)
        return {"task": task, "proposer": model("proposer")}

    def ask(self, role, messages):
        reply = self.models[role](messages)
        sent, received = tokens("\n".join(each["content"] for each in messages)), tokens(reply)
        with self._lock:
            self.usage.update({role: 1, "usd": (sent * PRICES[role][0] + received * PRICES[role][1]) / 1e6})
        return reply, {"prompt_tokens": sent, "completion_tokens": received}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply, usage = self.server.ask(request["model"], request["messages"])
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
        data = json.dumps({"model": request["model"], "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _write_whole(file, text):
    partial = file.with_name(f".{file.name}.{threading.get_native_id()}")
    partial.write_text(text, encoding="utf-8")
    partial.replace(file)
