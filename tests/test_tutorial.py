"""docs/tutorial.md, followed as written against a scripted model and a fake GitHub."""

import csv
import re
import shlex
import subprocess
import zlib
from pathlib import Path

from tests.support.programs import needs
from tests.support.servers import ScriptedModel

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
DAY = "2026-11-18"
TICKETS = (ROOT / "examples/tutorial/tickets.csv").read_text(encoding="utf-8")
QUEUE_OF = dict(list(csv.reader(TICKETS.splitlines()))[1:])
QUEUES = sorted(set(QUEUE_OF.values()))
PROPOSAL = """\
Route the message to billing, shipping, returns, account, technical or sales.

Money back for goods is returns. Any other charge or payment is billing.

Answer with the queue name only.
"""
# Stands in for the reader's editor, and writes a reason after each "Why".
EDITOR = """\
editor() {
    annotation=$(cat "$1")
    echo "${annotation//$'\\n**Why:**'/$'\\n**Why:** The returns team refunds goods.'}" > "$1"
}
EDITOR=editor
"""


def router(call):
    """Knows the queues that the prompt explains, guesses at the others, and is wordy unless told not to be."""
    if call.model == "gpt-6.2-sol":
        return f"```\n{PROPOSAL}```"
    prompt, message = call.messages[0]["content"], call.messages[-1]["content"]
    queue = QUEUE_OF.get(message, "billing")
    is_explained = re.search(rf"(is|are) {queue}\.", prompt)
    if zlib.crc32(message.encode()) % 100 < (4 if is_explained else 45):
        queue = QUEUES[QUEUES.index(queue) - 1]
    return queue if "queue name only" in prompt else f"This is one for {queue}."


def follow(workspace, commands):
    """Gives the last exit code, and all that was printed. promptsearch runs in this process, which is quicker."""
    code, printed = 0, ""
    for part in filter(None, re.split(r"^(promptsearch .*)\n", commands, flags=re.MULTILINE)):
        assert code == 0, printed
        if part.startswith("promptsearch "):
            done = workspace.cli(*shlex.split(part)[1:], code=None)
            code = done.code
        else:
            done = subprocess.run(
                ["bash", "-ec", EDITOR + part], cwd=workspace.root, capture_output=True, text=True
            )
            code = done.returncode
        printed += done.stderr + done.stdout
    return code, printed


def is_shown_by(shown, printed):
    """A line of `...` stands for any lines, and `...` within a line for any text."""
    lines = [
        r"(?:.*\n)*?" if line == "..." else re.escape(line).replace(re.escape("..."), ".*") + r"\n"
        for line in shown.splitlines()
    ]
    return re.search("^" + "".join(lines), printed, re.MULTILINE)


@needs("bash")
def test_each_step_runs_and_prints_what_the_page_shows(workspace, serve, github):
    server = serve(ScriptedModel(router))
    workspace.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "not-a-real-key"}
    workspace.write("tickets.csv", TICKETS)
    steps = re.findall(r"```sh\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)
    assert len(steps) * 4 == PAGE.count("```")

    for commands, shown in steps:
        # A run is named after its day, so the page's date stands for that of the latest run.
        code, printed = follow(workspace, commands.replace(DAY, day_of_run(workspace)))
        assert code == int("failed" in shown), printed
        assert is_shown_by(shown.replace(DAY, day_of_run(workspace)), printed), f"{shown}\n{printed}"

    assert workspace.git("show", "origin/main:prompts/triage/current") == "v2-optimised.txt"
    proposed = workspace.git("show", f"{github.pull(2)['head']['sha']}:prompts/triage/v3-optimised.txt")
    assert proposed == workspace.read("draft.txt").strip()


def day_of_run(workspace):
    if not (workspace.root / "out/manifest.json").exists():
        return DAY
    return workspace.json("out/manifest.json")["run_id"].removeprefix("opt-")[: len(DAY)]
