"""The scripted models behind the stored repository. The release called them, and today's code calls them too."""

import json
import re

BASELINE = "Say whether the parcel's number is odd or even.\n"
RULE = "Look only at the last digit."
BETTER = f"{BASELINE}\n{RULE}\n"


def answer(call):
    """The task model needs RULE to tell odd from even. The model that a migration leaves does not."""
    if call.model == "proposer":
        return f"```\n{BETTER}```"
    if call.model == "claude-judge":
        return _judge(json.loads(call.messages[-1]["content"])["output"])
    knows_how = RULE in call.text or call.model == "old"
    if "Letter" in call.text:
        return "100 points" if knows_how else "25 points"
    number = int(re.findall(r"Parcel (\d+)", call.text)[-1])
    return ("even", "odd")[number % 2] if knows_how else "even"


def _judge(output):
    """An output starts with its quality in points, which the judge sees in steps of 25."""
    return json.dumps({"reason": "so it is", "score": int(output.split()[0]) // 25 / 4})


def question(call):
    """Names a call to the task model by its case and its prompt."""
    prompt = "better" if RULE in call.text else "baseline"
    return f"{call.messages[-1]['content']} ({prompt})"
