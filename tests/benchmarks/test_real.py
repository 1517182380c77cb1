"""The real-model benchmark, with a scripted model in its place, so that no side breaks unseen between runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import parity

EXAMPLE = json.dumps({"input": "Box 7 is at the door", "output": "odd"})


@pytest.mark.parametrize("side", ["promptsearch", "gepa", "recipe"])
def test_each_side_finds_the_better_prompt_and_is_counted(tmp_path, model, side):
    if side == "gepa":
        pytest.importorskip("gepa", reason="the gepa extra is not installed")

    def answer(call):
        if call.model == "task":
            return parity.answer(call)
        return f"```\n{EXAMPLE if 'new worked examples' in call.text else parity.BETTER}\n```"

    model.answer = answer
    (tmp_path / "parity.txt").write_text(parity.BASELINE)
    (tmp_path / "parity.jsonl").write_text("\n".join(map(json.dumps, parity.cases())))
    options = [
        "--task-url",
        model.url,
        "--proposer",
        model.url,
        "--cache",
        tmp_path / "cache",
        "--calls",
        "200",
    ]
    command = [sys.executable, "-m", "benchmarks.real", side, tmp_path / "parity", tmp_path / "run", *options]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)

    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert set(result["scores"]) == {1.0}
    assert result["usage"]["proposer"] == len(model.calls_to("proposer")) > 0
