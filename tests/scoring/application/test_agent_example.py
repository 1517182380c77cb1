import csv
import json
import re
import shutil
from pathlib import Path

from tests.support.applications import verify_candidate
from tests.support.servers import ScriptedModel, completion, model_config

EXAMPLE = Path(__file__).parents[3] / "examples/agent"
ROWS = csv.DictReader((EXAMPLE / "messages.csv").read_text(encoding="utf-8").splitlines())
BY_MESSAGE = {row["message"]: row for row in ROWS}
RULES = {"planner": "What has arrived is returned, never cancelled.", "writer": "Always give the reference."}


def shop_model(call):
    """Takes the word "cancel" literally and leaves out the reference, each until its prompt says otherwise."""
    if call.model == "proposer":
        name = re.search(r"That is the text `(\w+)`", call.text)[1]
        instructions = re.search(r"<instructions>\n(.*?)\n</instructions>", call.text, re.S)[1]
        return f"```\n{RULES[name]}\n{instructions}\n```"
    instructions, message = (each["content"] for each in call.messages)
    if "tools" not in call.body:
        reference = re.search(r'"reference": "(.*?)"', instructions)[1]
        return f"Done. Your reference is {reference}." if RULES["writer"] in instructions else "Done."
    row = BY_MESSAGE[message]
    is_misled = "cancel" in message.lower() and RULES["planner"] not in instructions
    function = {
        "name": "cancel_order" if is_misled else row["tool"],
        "arguments": json.dumps({"order": int(row["order"])}),
    }
    reply = completion(call, None, "tool_calls")
    reply["choices"][0]["message"]["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
    return reply


def test_the_example_reaches_a_verified_candidate_that_edits_both_prompts(workspace, serve):
    server = serve(ScriptedModel(shop_model))
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    workspace.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "not-a-real-key"}
    workspace.configure({"models.proposer": model_config(server, "proposer"), "search.concurrency": 1})
    workspace.commit()
    workspace.cli("run", "--seeds", "7")
    branch = verify_candidate(workspace)

    source = workspace.git("show", f"{branch}:agent.py")
    assert source.replace(f"{RULES['planner']}\n", "").replace(f"{RULES['writer']}\n", "") == workspace.read(
        "agent.py"
    ).rstrip("\n")
    assert all(rule in source for rule in RULES.values())
    evals = workspace.json("out/manifest.json")["scores"]["evals"]
    assert evals["reference"] == [0, 1]
    assert evals["step"][0] < evals["step"][1] == 1
    assert '"tool": "cancel_order"' in server.calls_to("proposer")[0].text
