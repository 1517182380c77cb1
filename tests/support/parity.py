"""The smallest world with a real gain: the model tells odd from even only once the prompt says how."""

import re

from tests.support.servers import model_config, use_server

BASELINE = "Say whether the parcel's number is odd or even.\n"
RULE = "Look only at the last digit."
BETTER = f"{BASELINE}\n{RULE}\n"


def cases(tuning=16, validation=16, holdout=32):
    splits = ["tuning"] * tuning + ["validation"] * validation + ["holdout"] * holdout
    return [
        {
            "id": f"p{n}",
            "input": f"Parcel {n} has arrived",
            "expected": ("even", "odd")[n % 2],
            "split": split,
        }
        for n, split in enumerate(splits, 100)
    ]


def answer(call):
    if call.model == "proposer":
        return f"```\n{BETTER}```"
    number = int(re.findall(r"Parcel (\d+)", call.text)[-1])
    return ("even", "odd")[number % 2] if RULE in call.text else "even"


def use_two_targets(workspace, server):
    """`second` has the model `other` and its own prompt, so that neither's winner is tried on the other."""
    first = {"prompt": "prompts/triage", "evalset": "cases.jsonl"}
    second = first | {
        "prompt": "second.txt",
        "models": {"task": model_config(server, "other", temperature=0)},
    }
    workspace.write("second.txt", BASELINE)
    workspace.configure({"targets": {"first": first, "second": second}})


def use_parity(workspace, server, changes=None):
    workspace.write("prompts/triage/v1.txt", BASELINE)
    workspace.write_cases(cases())
    use_server(workspace, server, changes)
