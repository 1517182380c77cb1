from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options
from promptsearch.errors import CheckFailed


@click.command("doctor")
@options.config
@options.target
@options.as_json
def command(config: Path, target: str | None, as_json: bool) -> None:
    """Check config, data, git, token, ledger and models, with a cure for each fault.

    It makes one small call to each model, and shows the request for one tuning case.

    \b
    Example:
      promptsearch doctor --target triage
    """
    from promptsearch.doctor import examine

    found = examine(config, target)
    faults = sum(each.state == "fault" for findings in found.values() for each in findings)
    if as_json:
        listed = [{"subject": name, **asdict(each)} for name, findings in found.items() for each in findings]
        terminal.say_json({"passed": not faults, "findings": listed})
    else:
        for subject, findings in found.items():
            terminal.say("\n".join([subject, *(each.as_text() for each in findings), ""]))
            for request in filter(None, (each.request for each in findings)):
                terminal.say(f"The request for one tuning case of `{subject}`:")
                terminal.say(json.dumps(request, indent=2, ensure_ascii=False) + "\n")
        terminal.say(f"Faults to fix: {faults}." if faults else "No fault found.")
    if faults:
        raise SystemExit(CheckFailed.exit_code)
