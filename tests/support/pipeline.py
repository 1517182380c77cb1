"""The parity world as a pipeline. An odd parcel comes out right only once both router and writer are fixed."""

import re

from tests.support import parity
from tests.support.servers import model_config

TEXTS = {
    "router": "Send the parcel to a desk.",
    "greeting": "Greet the customer.",
    "writer": "Name the desk.",
}
EDITS = {"router": parity.RULE, "greeting": "Be warm.", "writer": "Repeat the desk's own word."}
"""What the proposer adds to each text. The greeting's edit changes nothing."""

APPLICATION = f"""\
ROUTER = "{TEXTS["router"]}"
LIMIT = 3
WRITER = "{TEXTS["writer"]}"

def answer(prompts, case):
    assert sorted(prompts) == ["greeting", "router", "writer"]
    number = int(case["input"].split()[1])
    desk = ("even", "odd")[number % 2] if prompts["router"].count("last digit") else "even"
    output = desk if prompts["writer"].count("own word") else "even"
    return {{"output": output, "trace": [{{"desk": desk}}]}}
"""
IN_PLACE = {"router": "app.py:ROUTER", "greeting": "greeting.txt", "writer": "app.py:WRITER"}
IN_FOLDERS = {name: f"prompts/{name}" for name in TEXTS}


def proposer(call):
    name = re.search(r"That is the text `(\w+)`", call.text)[1]
    return f"```\n{TEXTS[name]}\n\n{EDITS[name]}\n```"


def use_pipeline(workspace, server, prompts, changes=None):
    workspace.write("app.py", APPLICATION)
    workspace.write("greeting.txt", TEXTS["greeting"] + "\n")
    for name, folder in IN_FOLDERS.items():
        workspace.write(f"{folder}/v1.txt", TEXTS[name] + "\n")
        workspace.write(f"{folder}/current", "v1.txt\n")
    workspace.write_cases(parity.cases())
    application = {"function": "app.py:answer"}
    workspace.configure(
        {
            "models.proposer": model_config(server, "proposer"),
            "targets.desk": {"prompts": prompts, "evalset": "cases.jsonl", "application": application},
            "search": {"seeds": [7, 8], "repeats": 1, "concurrency": 2, "budget": {"calls": 2000}},
        }
    )
    workspace.configure(changes or {})
    workspace.commit()
