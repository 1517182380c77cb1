"""The commands that set a repository up and check the setup."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli.options import (
    config_option,
    json_option,
    target_option,
)
from promptsearch.errors import CheckFailed


@click.command("init")
@config_option
@click.option("--prompt", metavar="PATH", help="The prompt. Found by itself when there is only one.")
@click.option("--evalset", metavar="PATH", help="The cases. Found by themselves when there is only one file.")
@click.option("--unlabelled", metavar="PATH", help="Logged inputs without answers, to prove a gain on.")
@click.option("--criteria", metavar="TEXT", help="What a good answer is, for cases without expected answers.")
@click.option("--judge", metavar="NAME", help="The model that grades by --criteria.")
@click.option("--model", metavar="NAME", help="The model that runs the prompt.")
@click.option(
    "--proposer", metavar="NAME", help="The model that rewrites it. Without one, examples are added."
)
@click.option(
    "--provider", metavar="NAME", help="openai (the default), anthropic (that of claude-*), azure or local."
)
@click.option("--base-url", metavar="URL", help="Another server that speaks the provider's API.")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds that server's key.")
@click.option(
    "--from-url",
    metavar="URL@COMMIT",
    help="The git URL that the workflows install promptsearch from. By default, where this one came from.",
)
@click.option("--add", is_flag=True, help="Add a target to the existing config.")
@click.option("--target", metavar="NAME", help="With --add: the new target's name. By default, its prompt's.")
def init_command(
    config: Path, from_url: str | None, add: bool, target: str | None, **answers: str | None
) -> None:
    """Write a config, .gitattributes and the GitHub workflows.

    It calls no model and overwrites nothing. Beside an existing config it writes only what is missing.

    \b
    Examples:
      promptsearch init --model gpt-6-luna --proposer gpt-6.2-sol
      promptsearch init --prompt prompt.txt --evalset cases.csv --model qwen3 --base-url http://127.0.0.1:8000/v1
      promptsearch init --add --prompt prompts/reply.txt --evalset replies.csv
    """
    if target and not add:
        raise click.UsageError("--target names the target that --add adds. Give both.")
    if add and any(answers[name] for name in ("unlabelled", "criteria", "judge")):
        raise click.UsageError(
            "--add takes no --unlabelled, --criteria or --judge. Set them in the config afterwards."
        )

    from promptsearch.init import Answers, add_target, init

    if add:
        add_target(config, Answers(**answers), target)
        answers = {}
    init(config, Answers(**answers), from_url)


@click.command("doctor")
@config_option
@target_option
@json_option
def doctor_command(config: Path, target: str | None, as_json: bool) -> None:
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


@click.command("demo")
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), help="An empty folder. By default, a temporary one."
)
@click.pass_context
def demo_command(context: click.Context, folder: Path | None) -> None:
    """Take the example from search to verified candidate, on a local model.

    It needs the `local` extra, and no key, server or account.

    \b
    Example:
      promptsearch demo --dir ~/promptsearch-demo
    """
    from promptsearch.demo import demo

    context.exit(demo(folder))


@click.command("schema")
def schema_command() -> None:
    """Print the JSON Schema of search.yaml, for your editor.

    \b
    Example:
      promptsearch schema > search.schema.json
    """
    from promptsearch.config.root import config_schema

    terminal.say_json(config_schema())


COMMANDS = (init_command, doctor_command, demo_command, schema_command)
