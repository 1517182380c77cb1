"""The local provider on a tiny random model, against a plain numpy decoder."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from promptsearch.errors import InputError
from promptsearch.models.local import LocalProvider
from promptsearch.models.provider import Request
from promptsearch.prompt.message import Message

pytest.importorskip("onnxruntime", reason="needs the `local` extra")

import ml_dtypes
import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from promptsearch.models.local.chat import Chat
from promptsearch.models.local.files import ModelFiles
from promptsearch.models.local.network import Context, Network, read_config

WORDS = ["end", "system", "user", "assistant", *(f"w{n}" for n in range(60))]
TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }} {{ eos_token }} {% endfor %}assistant"
CONFIG = {
    "model_type": "llama",
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 700,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500,
}
LAYER = {
    **{f"self_attn.{n}_proj": (size, 64) for n, size in {"q": 64, "k": 32, "v": 32, "o": 64}.items()},
    **{
        "mlp.gate_proj": (128, 64),
        "mlp.up_proj": (128, 64),
        "mlp.down_proj": (64, 128),
    },
    **{"input_layernorm": (64,), "post_attention_layernorm": (64,)},
}


def make_model(folder, template=TEMPLATE, **config):
    shapes = {
        "model.embed_tokens.weight": (64, 64),
        "lm_head.weight": (64, 64),
        "model.norm.weight": (64,),
    }
    for layer in range(2):
        shapes |= {f"model.layers.{layer}.{name}.weight": shape for name, shape in LAYER.items()}
        if config.get("model_type") == "qwen2":
            for name in ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"):
                shapes[f"model.layers.{layer}.{name}.bias"] = LAYER[name][:1]
    random = np.random.default_rng(0)
    weights = {name: random.normal("norm" in name, 0.12, shape) for name, shape in shapes.items()}
    save_file(
        {k: v.astype(ml_dtypes.bfloat16) for k, v in weights.items()},
        folder / "model.safetensors",
    )
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, unk_token="w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template, "eos_token": "end"}))
    return str(folder)


def plain_logits(folder, tokens):
    """The textbook decoder: no cache, no batch and no rounding."""
    weights = {k: v.astype(float) for k, v in load_file(folder / "model.safetensors").items()}
    count = len(tokens)

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * weights[f"{name}.weight"]

    def rotate(x):
        z = (x[..., :8] + 1j * x[..., 8:]) * np.exp(1j * np.outer(range(count), 500 ** -(np.arange(8) / 8)))
        return np.concatenate([z.real, z.imag], -1)

    x = weights["model.embed_tokens.weight"][tokens]
    for at in ("model.layers.0", "model.layers.1"):
        h = norm(x, f"{at}.input_layernorm")
        q, k, v = (linear(h, f"{at}.self_attn.{n}_proj").reshape(count, -1, 16).swapaxes(0, 1) for n in "qkv")
        shares = np.tril(np.exp(rotate(q) @ rotate(k).repeat(2, 0).swapaxes(1, 2) / 4))
        attended = shares / shares.sum(-1, keepdims=True) @ v.repeat(2, 0)
        x = x + linear(attended.swapaxes(0, 1).reshape(count, 64), f"{at}.self_attn.o_proj")
        h = norm(x, f"{at}.post_attention_layernorm")
        gate, up = linear(h, f"{at}.mlp.gate_proj"), linear(h, f"{at}.mlp.up_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{at}.mlp.down_proj")
    return linear(norm(x, "model.norm"), "lm_head")[-1]


def request(text="w1 w2", system="w3 w4", max_tokens=6, seed=0):
    return Request((Message("system", system), Message("user", text)), max_tokens, seed)


def ask(provider, *requests):
    async def together():
        return await asyncio.gather(*map(provider.complete, requests))

    return asyncio.run(together())


def run_script(script, **env):
    start = (
        "import asyncio, sys\n"
        "from promptsearch.models.local import LocalProvider\n"
        "from promptsearch.models.provider import Message, Request\n"
        "call = lambda model: LocalProvider(model, 0).complete(Request((Message('user', 'w1'),), 1, 0))\n"
    )
    command = [sys.executable, "-c", start + script]
    return subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=60, check=False
    )


@pytest.fixture
def spy(monkeypatch):
    """The runs of tokens that the network reads."""
    runs, read = [], Network.read
    monkeypatch.setattr(
        Network,
        "read",
        lambda self, c, tokens: runs.extend(tokens) or read(self, c, tokens),
    )
    return runs


@pytest.mark.parametrize("model_type", ["llama", "qwen2"])
def test_logits_match_a_plain_decoder_and_ignore_the_batch(tmp_path, model_type):
    files = ModelFiles(make_model(tmp_path, model_type=model_type))
    network = Network(files, read_config(files))
    prefix, suffixes = [5, 9, 33, 2, 17], [[7], [8, 40, 41], list(range(10, 40))]
    shared = Context(network.empty(), network.empty())
    network.read([shared], [prefix])

    def two_steps(batch):
        contexts = [Context(shared.own, network.empty()) for _ in batch]
        network.read(contexts, batch)
        return network.read(contexts, [[6, 7]] * len(batch))

    for suffix, logits in zip(suffixes, two_steps(suffixes), strict=True):
        assert logits == pytest.approx(plain_logits(tmp_path, [*prefix, *suffix, 6, 7]), abs=0.1)
        assert np.array_equal(logits, two_steps([suffix])[0])


def test_a_long_prompt_gets_the_plain_decoders_next_token(tmp_path):
    model = make_model(tmp_path)
    system, text = "w5 w6 w7 " * 100, "w8 w9 " * 150
    [reply] = ask(LocalProvider(model, 0), request(text, system, max_tokens=1))
    tokens = [WORDS.index(word) for word in f"system {system} end user {text} end assistant".split()]
    assert reply.text == WORDS[plain_logits(tmp_path, tokens).argmax()]
    assert (reply.finish, reply.input_tokens, reply.output_tokens, reply.model) == (
        "length",
        605,
        1,
        model,
    )


def test_an_end_token_stops_the_reply(tmp_path):
    [reply] = ask(LocalProvider(make_model(tmp_path, eos_token_id=list(range(64))), 0), request())
    assert (reply.text, reply.finish, reply.output_tokens) == ("", "stop", 1)


def test_interleaved_prefixes_are_read_once_and_replies_ignore_the_batch(tmp_path, spy):
    provider = LocalProvider(make_model(tmp_path), 0)
    requests = [request(f"w{n} " * (1 + n % 5), system=f"w{n % 4}") for n in range(40)]
    replies = ask(provider, *requests)
    assert replies == [ask(provider, one)[0] for one in requests]
    assert len({reply.text for reply in replies}) > 10
    assert sum(run[0] == WORDS.index("system") and len(run) > 1 for run in spy) == 4


def test_the_seed_decides_a_sample_and_providers_share_a_model(tmp_path):
    model = make_model(tmp_path)
    greedy = LocalProvider(model, 0)
    assert len(set(ask(greedy, request(seed=1), request(seed=2)))) == 1
    (tmp_path / "model.safetensors").rename(tmp_path / "moved")
    first, again, other = ask(LocalProvider(model, 1), request(seed=1), request(seed=1), request(seed=-2))
    assert first == again != other


def test_a_prompt_past_the_window_fails_alone(tmp_path):
    provider = LocalProvider(make_model(tmp_path), 0)
    assert ask(provider, request("w1 " * 800))[0].note == "the request is too long for the model"
    assert ask(provider, request("w1 " * 692))[0].output_tokens == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "model_type is gpt2"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "rope_type is yarn"),
        ({"num_hidden_layers": 3}, "damaged or incomplete"),
        ({"template": None}, "no chat template"),
        ({"template": "{{ raise_exception('No system role') }}"}, "No system role"),
        ({"template": "{{ messages.pop() }}"}, "unsafe"),
    ],
)
def test_a_model_that_cannot_run_is_refused_at_the_first_call(tmp_path, change, message):
    provider = LocalProvider(make_model(tmp_path, **change), 0)
    with pytest.raises(InputError, match=message):
        ask(provider, request())


def test_a_cancelled_call_is_dropped(tmp_path, spy):
    provider = LocalProvider(make_model(tmp_path), 0)

    async def cancel_one():
        doomed = asyncio.create_task(provider.complete(request(system="w50")))
        await asyncio.sleep(0)
        doomed.cancel()
        await provider.complete(request(system="w51"))

    asyncio.run(cancel_one())
    assert [WORDS[run[1]] for run in spy if isinstance(run, tuple)] == ["w51"]


def test_a_missing_extra_names_its_cure(tmp_path):
    script = f"sys.modules['onnxruntime'] = None\nasyncio.run(call({str(tmp_path)!r}))"
    last = run_script(script).stderr.splitlines()[-1]
    assert "InputError" in last
    assert 'pip install ".[local]"' in last


@pytest.mark.parametrize(
    ("status", "outcome"),
    [(200, "acme/tiny@" + "c" * 40), (404, "InputError"), (400, "ServiceError")],
)
def test_a_model_from_the_hub(tmp_path, status, outcome):
    make_model(tmp_path)

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = tmp_path / self.path.rpartition("/")[2]
            body = path.read_bytes() if path.is_file() else b""
            self.send_response(status if body else 404)
            self.send_header("X-Repo-Commit", "c" * 40)
            self.send_header("ETag", path.name.encode().hex())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        done = run_script(
            "print(asyncio.run(call('acme/tiny')).model)",
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HOME=str(tmp_path / "home"),
            HF_HUB_CACHE=str(tmp_path / "cache"),
            HF_HUB_OFFLINE="0",
            HF_HUB_DISABLE_TELEMETRY="1",
        )
        hub.shutdown()
    assert outcome in (done.stdout or done.stderr).splitlines()[-1]


def test_a_control_token_in_a_message_stays_text(tmp_path):
    folder = make_model(tmp_path, template=TEMPLATE.replace("{{ eos_token }}", "<|stop|>"))
    tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    tokenizer.add_special_tokens(["<|stop|>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    shared, rest = Chat(ModelFiles(folder)).encode([Message("user", "w1 <|stop|> w2")])
    stop = tokenizer.compile().token_to_id("<|stop|>")
    assert [*shared, *rest] == [*map(WORDS.index, ["user", "w1", "w0", "w2"]), stop, WORDS.index("assistant")]
