"""Generates replies a token at a time. Calls join and leave the batch between steps."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from jinja2 import TemplateError
from safetensors import SafetensorError

from promptsearch.errors import InputError
from promptsearch.models.local.call import Call, Inbox
from promptsearch.models.local.chat import Chat
from promptsearch.models.local.files import ModelFiles
from promptsearch.models.local.graphs import Array
from promptsearch.models.local.network import Cache, Context, Network, read_config
from promptsearch.models.provider import Finish, Reply
from promptsearch.models.symptoms import TOO_LONG

BATCH = 32
PREFIXES = 8
CHUNK = 256
"""The most tokens that a call reads in one step. It bounds memory, and the wait after a cancellation."""


@dataclass(slots=True)
class _Job:
    call: Call
    prefix: tuple[int, ...]
    unread: list[int]
    input_tokens: int
    limit: int
    random: np.random.Generator
    context: Context = field(init=False)
    output: list[int] = field(default_factory=list)


class Engine:
    def __init__(self, model: str) -> None:
        files = ModelFiles(model)
        try:
            config = read_config(files)
            self._window: int = config["max_position_embeddings"]
            self._chat = Chat(files)
            self._network = Network(files, config)
        except (KeyError, ValueError, OSError, SafetensorError, TemplateError) as error:
            raise InputError(
                f"The files of `{model}` are damaged or incomplete ({error!r}). Download the model again."
            ) from error
        self._version = files.version

    def serve(self, inbox: Inbox) -> None:
        read_prefix = lru_cache(PREFIXES)(self._read_prefix)
        waiting: list[_Job] = []
        batch: list[_Job] = []
        while True:
            while not (inbox.empty() and (waiting or batch)):
                if (call := inbox.get()) is None:
                    return
                try:
                    waiting.append(self._accept(call))
                except Exception as error:
                    call.settle(error)
            waiting = _grouped_by_prefix(waiting)
            try:
                while waiting and len(batch) < BATCH:
                    if not (job := waiting.pop(0)).call.reply.done():
                        batch.append(job)
                        job.context = Context(read_prefix(job.prefix), self._network.empty())
                if batch:
                    self._step(batch)
            except Exception as error:
                for job in batch:
                    job.call.settle(error)
            batch = [job for job in batch if not job.call.reply.done()]

    def _accept(self, call: Call) -> _Job:
        prefix, rest = self._chat.encode(call.request.messages)
        length = len(prefix) + len(rest)
        if length >= self._window:
            call.settle(Reply("", "refusal", note=TOO_LONG))  # a settled call never joins a batch
        limit = min(call.request.max_tokens, self._window - length)
        return _Job(
            call,
            prefix,
            rest,
            length,
            limit,
            np.random.default_rng(call.request.seed % 2**64),
        )

    def _read_prefix(self, tokens: tuple[int, ...]) -> Cache:
        context = Context(self._network.empty(), self._network.empty())
        for start in range(0, len(tokens), CHUNK):
            self._network.read([context], [tokens[start : start + CHUNK]])
        return context.own

    def _step(self, batch: list[_Job]) -> None:
        rows = self._network.read([job.context for job in batch], [job.unread[:CHUNK] for job in batch])
        for job, logits in zip(batch, rows, strict=True):
            job.unread = job.unread[CHUNK:]
            if job.unread:
                continue
            token = _choose(logits, job.call.temperature, job.random)
            job.output.append(token)
            job.unread = [token]
            if token in self._chat.stop_tokens:
                self._finish(job, job.output[:-1], "stop")
            elif len(job.output) >= job.limit:
                self._finish(job, job.output, "length")

    def _finish(self, job: _Job, tokens: list[int], finish: Finish) -> None:
        text = self._chat.decode(tokens)
        job.call.settle(Reply(text, finish, job.input_tokens, len(job.output), self._version))


def _grouped_by_prefix(jobs: list[_Job]) -> list[_Job]:
    """Keeps a prefix's calls together, so that it is read once however many prefixes are interleaved."""
    groups: dict[tuple[int, ...], list[_Job]] = {}
    for job in jobs:
        groups.setdefault(job.prefix, []).append(job)
    return [job for group in groups.values() for job in group]


def _choose(logits: Array, temperature: float, random: np.random.Generator) -> int:
    """Adding Gumbel noise before taking the maximum samples from the softmax."""
    if temperature > 0:
        logits = logits + temperature * random.gumbel(size=len(logits))
    return int(logits.argmax())
