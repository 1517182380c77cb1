"""The parts of a Llama-style decoder as ONNX graphs, with weights rounded to 8 bits as they load.

Building them here means that a model needs no published ONNX export, and no PyTorch to convert it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray

Array = NDArray[Any]
Graph = Callable[..., list[Array]]
Weights = Callable[[str], Array]


def before_attention(weights: Weights, heads: int, kv_heads: int, epsilon: float, biased: bool) -> Graph:
    graph = _Builder()
    graph.norm("normed", "x", weights("input_layernorm.weight"), epsilon)
    for name in "qkv":
        bias = weights(f"self_attn.{name}_proj.bias") if biased else None
        graph.linear(name, "normed", weights(f"self_attn.{name}_proj.weight"), bias)
    graph.add(f"queries = RotaryEmbedding <num_heads = {heads}> (q, cos, sin)")
    graph.add(f"keys = RotaryEmbedding <num_heads = {kv_heads}> (k, cos, sin)")
    return graph.compile(["x", "cos", "sin"], ["queries", "keys", "v"])


def attention(heads: int, kv_heads: int, width: int) -> Graph:
    """One call's new tokens attend to the shared prefix, which is never copied, and to the call's own."""
    group = heads // kv_heads
    graph = _Builder()
    graph.add(f"""
        by_head = Constant <value_ints = [-1, {kv_heads}, {width}]> ()
        by_group = Constant <value_ints = [-1, {kv_heads}, {group * width}]> ()
        stacked = Constant <value_ints = [{kv_heads}, -1, {width}]> ()
        unstacked = Constant <value_ints = [{kv_heads}, -1, {group * width}]> ()
        by_token = Constant <value_ints = [-1, 1, {heads * width}]> ()
        scale = Constant <value_float = {width**-0.5}> ()

        k1 = Reshape (k, by_head)
        k2 = Transpose <perm = [1, 2, 0]> (k1)
        keys = Concat <axis = 2> (own_keys, k2)
        v1 = Reshape (v, by_head)
        v2 = Transpose <perm = [1, 0, 2]> (v1)
        values = Concat <axis = 1> (own_values, v2)
        q1 = Mul (q, scale)
        q2 = Reshape (q1, by_group)
        q3 = Transpose <perm = [1, 0, 2]> (q2)
        queries = Reshape (q3, stacked)

        prefix_scores = MatMul (queries, prefix_keys)
        unmasked = MatMul (queries, keys)
        own_scores = Add (unmasked, mask)
        scores = Concat <axis = 2> (prefix_scores, own_scores)
        shares = Softmax (scores)
        prefix_length = Shape <start = 2> (prefix_keys)
        own_length = Shape <start = 2> (keys)
        lengths = Concat <axis = 0> (prefix_length, own_length)
        prefix_shares, own_shares = Split <axis = 2> (shares, lengths)

        from_prefix = MatMul (prefix_shares, prefix_values)
        from_own = MatMul (own_shares, values)
        y1 = Add (from_prefix, from_own)
        y2 = Reshape (y1, unstacked)
        y3 = Transpose <perm = [1, 0, 2]> (y2)
        y = Reshape (y3, by_token)
    """)
    inputs = [
        "q",
        "k",
        "v",
        "mask",
        "prefix_keys",
        "prefix_values",
        "own_keys",
        "own_values",
    ]
    return graph.compile(inputs, ["y", "keys", "values"])


def after_attention(weights: Weights, epsilon: float) -> Graph:
    graph = _Builder()
    graph.linear("mixed", "attended", weights("self_attn.o_proj.weight"))
    graph.add("residual = Add (x, mixed)")
    graph.norm("normed", "residual", weights("post_attention_layernorm.weight"), epsilon)
    graph.linear("gate", "normed", weights("mlp.gate_proj.weight"))
    graph.linear("up", "normed", weights("mlp.up_proj.weight"))
    graph.add("sigmoid = Sigmoid (gate)")
    graph.add("silu = Mul (gate, sigmoid)")
    graph.add("gated = Mul (silu, up)")
    graph.linear("down", "gated", weights("mlp.down_proj.weight"))
    graph.add("y = Add (residual, down)")
    return graph.compile(["x", "attended"], ["y"])


def head(weights: Weights, projection: str, epsilon: float) -> Graph:
    graph = _Builder()
    graph.norm("normed", "x", weights("model.norm.weight"), epsilon)
    graph.linear("logits", "normed", weights(projection))
    return graph.compile(["x"], ["logits"])


class _Builder:
    """Collects lines of ONNX's text syntax, and the weights that they name."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._constants: dict[str, Array] = {}

    def add(self, line: str) -> None:
        self._lines.append(line)

    def norm(self, y: str, x: str, gain: Array, epsilon: float) -> None:
        self._constants[f"{y}_gain"] = gain
        self.add(f"{y} = RMSNormalization <epsilon = {epsilon:e}> ({x}, {y}_gain)")

    def linear(self, y: str, x: str, weight: Array, bias: Array | None = None) -> None:
        # Weights and activations get a scale per block, so an outlier blurs only its own block
        # and no token's result depends on another's.
        rows, columns = weight.shape
        size = math.gcd(columns, 32)
        blocks = weight.reshape(rows, -1, size)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-20) / 127
        blocks /= scales[..., None]
        blocks += 128.5  # The zero point is 128, and the cast rounds down.
        self._constants |= {
            f"{y}_weight": blocks.astype(np.uint8),
            f"{y}_scales": scales,
        }
        product = y if bias is None else f"{y}_product"
        self.add(
            f"{product} = com.microsoft.MatMulNBits <K = {columns}, N = {rows}, bits = 8, "
            f"block_size = {size}, accuracy_level = 4> ({x}, {y}_weight, {y}_scales)"
        )
        if bias is not None:
            self._constants[f"{y}_bias"] = bias
            self.add(f"{y} = Add ({product}, {y}_bias)")

    def compile(self, inputs: list[str], outputs: list[str]) -> Graph:
        takes, gives = (", ".join(f"float[?, ?, ?] {name}" for name in names) for names in (inputs, outputs))
        body = "\n".join(self._lines)
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": 23, "com.microsoft": 1]>'
            f"part ({takes}) => ({gives}) {{{body}}}"
        )
        model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in self._constants.items())
        session = ort.InferenceSession(model.SerializeToString(), _options(), ["CPUExecutionProvider"])
        return lambda *arrays: session.run(outputs, dict(zip(inputs, arrays, strict=True)))


@cache
def _options() -> ort.SessionOptions:
    """The graphs share one memory arena and start no threads: the network spreads the work itself."""
    ort.disable_telemetry_events()
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({}))
    options = ort.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    return options
