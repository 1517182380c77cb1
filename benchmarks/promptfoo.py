"""Runs the real promptfoo and promptsearch on the same outputs and assertions, and compares the verdicts.

    npm install --prefix FOLDER promptfoo
    python -m benchmarks.promptfoo FOLDER/node_modules/.bin/promptfoo

Keep FOLDER outside the repository. It needs Linux: both tools run in a network namespace that has only loopback.
It fails unless the verdicts differ exactly where the table in docs/evals.md says.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.promptfoo_checks import CHECKS, COLUMNS, FUNCTIONS, REFUSED
from benchmarks.scripted import evaluate, replying

DOCS = Path(__file__).parent.parent / "docs" / "evals.md"
QUIET = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
ISOLATED = "--isolated"


def their_verdicts(program, folder, server, checks):
    provider = {"apiBaseUrl": server.url, "apiKey": "unused"}
    config = {
        "prompts": ["{{input}}"],
        "providers": [{"id": "openai:chat:task", "config": provider}],
        "tests": [
            {"vars": {"input": name, **COLUMNS}, "assert": [check.assertion]}
            for name, check in checks.items()
        ],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "PROMPTFOO_PYTHON": sys.executable,
        "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
        **{f"PROMPTFOO_DISABLE_{each}": "1" for each in QUIET},
    }
    options = ["--no-cache", "--no-table", "--no-progress-bar", "--no-write", "--output", "results.json"]
    subprocess.run(
        [program, "eval", "-c", "promptfooconfig.json", *options], cwd=folder, env=environment, check=True
    )
    report = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    print(f"promptfoo {report['metadata']['promptfooVersion']}")
    # A result without a grading is a fault in the set-up, and must not pass for a failed assertion.
    return {each["vars"]["input"]: each["gradingResult"]["pass"] for each in report["results"]["results"]}


def our_verdicts(folder, server, checks):
    """Whether each check got a full score, or None for all if they were refused."""
    cases = [{"input": name, **COLUMNS, "checks": [check.assertion]} for name, check in checks.items()]
    result = evaluate(folder, server, cases)
    if result["status"] == "error":
        print(f"Refused: {result['reason']}")
        return dict.fromkeys(checks)
    failed = {each["input"] for each in result["failures"]}
    return {name: name not in failed for name in checks}


def compare(program):
    graded, refused = {f"case {n}": check for n, check in enumerate(CHECKS)}, {"refused": REFUSED}
    checks = graded | refused
    replies = {name: check.output for name, check in checks.items()}
    with tempfile.TemporaryDirectory() as name, replying(replies) as server:
        folder = Path(name)
        (folder / "checks.py").write_text(FUNCTIONS)
        theirs = their_verdicts(program, folder, server, checks)
        ours = our_verdicts(folder, server, graded) | our_verdicts(folder, server, refused)

    differing = {name for name in checks if ours[name] != theirs[name]}
    surprises = [name for name, check in checks.items() if (name in differing) != bool(check.difference)]
    for name in surprises:
        print(f"Unexpected: promptfoo {theirs[name]}, promptsearch {ours[name]}: {checks[name]}")
    table = DOCS.read_text(encoding="utf-8").partition("| Difference |")[2].partition("\n\n")[0]
    unmatched = set(re.findall(r"^\| (.+?) \|", table, re.M)) ^ {
        each.difference for each in checks.values()
    } - {None}
    for row in sorted(unmatched):
        print(f"Only in the table, or only in the checks: {row}")
    print(
        f"{len(checks)} pairs, of which promptfoo passes {sum(theirs.values())}. "
        f"{len(differing)} verdicts differ; {len(surprises)} are not as the table says."
    )
    return bool(surprises or unmatched)


def main(program, *flags):
    if ISOLATED not in flags:
        again = [sys.executable, "-m", "benchmarks.promptfoo", str(Path(program).resolve()), ISOLATED]
        return subprocess.run(["unshare", "--map-root-user", "--net", *again]).returncode
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        return "The network namespace has more than loopback, so promptfoo is not started."
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    return compare(program)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
