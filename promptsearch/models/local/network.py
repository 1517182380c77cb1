"""Runs a Llama or Qwen2 decoder over many calls at once.

The dense layers treat each token alone and attention treats each call alone, so a call's logits do not
depend on the rest of its batch or on the number of cores.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which most weights are stored)
import numpy as np
from safetensors import safe_open

from promptsearch.errors import InputError
from promptsearch.models.local import graphs
from promptsearch.models.local.files import CURE, ModelFiles
from promptsearch.models.local.graphs import Array, Graph

THREADS = min(
    8,
    len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
)

Cache = list[tuple[Array, Array]]
"""Each layer's keys and values for a run of tokens."""


@dataclass(slots=True)
class Context:
    """What one call has read so far. `prefix` is shared and never changed; `own` grows."""

    prefix: Cache
    own: Cache


def read_config(files: ModelFiles) -> dict[str, Any]:
    """Refuses any variant that the graphs would get wrong."""
    config = files.settings("config.json")
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    config |= rope
    faults = [] if config.get("model_type") in ("llama", "qwen2") else ["model_type"]
    plain = {
        "hidden_act": "silu",
        "rope_type": "default",
        "type": "default",
        "partial_rotary_factor": 1,
    }
    faults += [key for key, value in plain.items() if config.get(key, value) != value]
    unsupported = (
        "attention_bias",
        "mlp_bias",
        "use_sliding_window",
        "quantization_config",
    )
    faults += [key for key in unsupported if config.get(key)]
    if faults:
        raise InputError(
            f"The `local` provider cannot run `{files.model}`, whose {faults[0]} is {config.get(faults[0])}. "
            f"{CURE} Or serve this one (with Ollama or vLLM, say) and use the `openai` provider."
        )
    return config


class Network:
    def __init__(self, files: ModelFiles, config: dict[str, Any]) -> None:
        heads = config["num_attention_heads"]
        kv_heads = config.get("num_key_value_heads") or heads
        width = config.get("head_dim") or config["hidden_size"] // heads
        epsilon = config["rms_norm_eps"]
        shards: list[Any] = [safe_open(path, "numpy") for path in files.weights()]
        shard_of = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118  (not a dict)

        def under(scope: str) -> graphs.Weights:
            return lambda name: shard_of[scope + name].get_tensor(scope + name).astype(np.float32)

        def layer(index: int) -> tuple[Graph, Graph]:
            weights = under(f"model.layers.{index}.")
            before = graphs.before_attention(
                weights, heads, kv_heads, epsilon, config["model_type"] == "qwen2"
            )
            return before, graphs.after_attention(weights, epsilon)

        table = "model.embed_tokens.weight"
        projection = table if config.get("tie_word_embeddings") else "lm_head.weight"
        # Graphs run only on the pool, whose threads Python awaits at exit: killing one midway can abort.
        self._pool = ThreadPoolExecutor(THREADS)
        self._attention = self._pool.submit(graphs.attention, heads, kv_heads, width).result()
        head = self._pool.submit(graphs.head, under(""), projection, epsilon)
        self._layers: list[tuple[Graph, Graph]] = []
        for start in range(0, count := config["num_hidden_layers"], THREADS):  # Few queued, so exit is quick.
            self._layers += self._pool.map(layer, range(count)[start : start + THREADS])
        self._head = head.result()
        self._embeddings: Array = shard_of[table].get_tensor(table)
        self._frequencies = float(config.get("rope_theta", 10_000)) ** -(np.arange(0, width, 2) / width)
        self._group = heads // kv_heads
        self._nothing = (
            np.zeros((kv_heads, width, 0), np.float32),
            np.zeros((kv_heads, 0, width), np.float32),
        )

    def empty(self) -> Cache:
        return [self._nothing] * len(self._layers)

    def read(self, contexts: Sequence[Context], tokens: Sequence[Sequence[int]]) -> Array:
        """Adds each context's tokens to it, and returns a row of next-token logits for each."""
        ends = np.cumsum([len(new) for new in tokens])
        spans = [slice(end - len(new), end) for end, new in zip(ends, tokens, strict=True)]
        positions, masks = zip(*map(self._place, contexts, map(len, tokens)), strict=True)
        angles = np.concatenate(positions)[:, None, None] * self._frequencies
        cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        x = self._embeddings[np.concatenate(tokens), None].astype(np.float32)

        def attend(layer: int, qkv: list[Array], calls: Array) -> list[Array]:
            results = []
            for call in calls:
                context, new = contexts[call], (part[spans[call]] for part in qkv)
                y, keys, values = self._attention(
                    *new, masks[call], *context.prefix[layer], *context.own[layer]
                )
                context.own[layer] = keys, values
                results.append(y)
            return [np.concatenate(results)]

        for layer, (before, after) in enumerate(self._layers):
            qkv = self._spread(before, x, cos, sin)
            [attended] = self._spread(partial(attend, layer, qkv), np.arange(len(contexts)))
            [x] = self._spread(after, x, attended)
        [logits] = self._spread(self._head, x[ends - 1])
        return logits[:, 0]

    def _place(self, context: Context, count: int) -> tuple[Array, Array]:
        """The positions of `count` new tokens, and the mask that hides later tokens from each."""
        shared, own = (cache[0][0].shape[2] for cache in (context.prefix, context.own))
        mask = np.triu(np.full((count, own + count), -np.inf, np.float32), own + 1)
        return shared + own + np.arange(count), mask.repeat(self._group, axis=0)[None]

    def _spread(self, graph: Graph, *arrays: Array) -> list[Array]:
        """Gives each thread a share of the rows."""
        shares = min(THREADS, len(arrays[0]))
        results = self._pool.map(graph, *(np.array_split(array, shares) for array in arrays))
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]
