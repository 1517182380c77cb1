"""Models on loopback: the arena, and one that a test scripts."""

import contextlib
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.arena import PRICES


@contextlib.contextmanager
def serving(server):
    server.handle_error = lambda request, address: None  # a client that was killed is no fault of the server
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def model_config(server, model, **settings):
    price = dict(zip(("input", "output"), PRICES.get(model, (1, 1)), strict=True))
    return {"provider": "openai", "model": model, "base_url": server.url, "price": price, **settings}


def use_server(workspace, server, changes=None):
    """Commits a config whose target `triage` reads prompts/triage and cases.jsonl, and calls `server`."""
    workspace.write("prompts/triage/current", "v1.txt\n")
    workspace.configure(
        {
            "models.task": model_config(server, "task", temperature=0, max_tokens=16),
            "models.proposer": model_config(server, "proposer"),
            "targets.triage": {"prompt": "prompts/triage", "evalset": "cases.jsonl"},
            "search.budget": {"usd": 0.4},
        }
    )
    workspace.configure(changes or {})
    workspace.commit("Set up promptsearch")


def use_arena(workspace, arena, changes=None):
    arena.world.write(workspace.root / "world")
    workspace.write("prompts/triage/v1.txt", workspace.read("world/prompt.txt"))
    workspace.write_cases(arena.world.cases.values())
    use_server(workspace, arena, changes)


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)

    @property
    def is_audit(self):
        return self.model == "proposer" and ("<pair number=" in self.text or "</added>" in self.text)


def completion(call, content, finish="stop"):
    usage = {
        "prompt_tokens": len(call.text.encode()) // 4 + 1,
        "completion_tokens": len(content or "") // 4 + 1,
    }
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content}}
    return {"model": call.model, "choices": [choice], "usage": usage}


class ScriptedModel(ThreadingHTTPServer):
    """`answer(call)` gives the reply's text, a whole JSON body, or (status, body, headers)."""

    request_queue_size = 256

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = answer
        self.audit = lambda call: '{"faults": []}'
        """Answers the proposer's audits in place of `answer`."""
        self.calls = []

    @property
    def edit_requests(self):
        return [call for call in self.calls_to("proposer") if not call.is_audit]

    def calls_to(self, model):
        return [call for call in self.calls if call.model == model]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # headers and body leave together, so the client wakes once

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        reply = (self.server.audit if call.is_audit else self.server.answer)(call)
        if isinstance(reply, str):
            reply = completion(call, reply)
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
