import ast
import asyncio
import inspect
import json
import re
from pathlib import Path

import promptsearch
from tests.support.servers import ScriptedModel

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
BETTER = "Summarise the input in a few words."


def summariser(call):
    system, user = (message["content"] for message in call.messages)
    if "<instructions>" in user:
        return f"```\n{BETTER}\n```"
    if user.startswith("{"):
        return json.dumps({"reason": "too long", "score": int(len(json.loads(user)["output"]) < 80)})
    return "The ferry, town, library or bridge" if system == BETTER else "words " * 30


def test_the_examples_run_and_each_finds_the_better_instructions(serve, monkeypatch, capsys):
    server = serve(ScriptedModel(summariser))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
    code, configs = re.subn('"provider": "openai"', rf'\g<0>, "base_url": "{server.url}"', code)
    assert configs == code.count("provider") == 1

    names = {}
    asyncio.run(eval(compile(code, "api.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    results = [value for value in names.values() if isinstance(value, promptsearch.Result)]
    assert [result.best_instructions for result in results] == [BETTER] * code.count("optimize(")
    assert names["agent"].instructions == BETTER
    assert capsys.readouterr().out == f"{BETTER} 0.0 1.0 None\n"


def test_the_page_names_every_argument_and_field():
    names = [
        *inspect.signature(promptsearch.optimize).parameters,
        *inspect.signature(promptsearch.Result).parameters,
    ]
    assert [name for name in names if f"`{name}`" not in PAGE] == []
