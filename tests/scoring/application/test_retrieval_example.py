import csv
import shutil
from pathlib import Path

from tests.support.applications import verify_candidate
from tests.support.servers import ScriptedModel, model_config

EXAMPLE = Path(__file__).parents[3] / "examples/retrieval"
RULE = "Give the bare value, or unknown."
PROPOSAL = f"""Answer the customer's question from the handbook.
{RULE}

Handbook:
{{context}}

Question: {{question}}"""


def reader(call):
    """Finds an answer only in what was retrieved, and is wordy unless told not to be."""
    if call.model == "proposer":
        return f"```\n{PROPOSAL}\n```"
    context, _, question = call.text.rpartition("Question: ")
    rows = csv.DictReader((EXAMPLE / "questions.csv").read_text(encoding="utf-8").splitlines())
    answer = next(row["answer"] for row in rows if row["question"] == question)
    answer = answer if answer in context else "unknown"
    return answer if RULE in context else f"The handbook says: {answer}."


def test_the_example_reaches_a_verified_candidate_that_edits_only_its_prompt(workspace, serve):
    server = serve(ScriptedModel(reader))
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    workspace.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "not-a-real-key"}
    workspace.configure({"models.proposer": model_config(server, "proposer"), "search.concurrency": 1})
    workspace.commit()
    workspace.cli("run")
    branch = verify_candidate(workspace)

    assert workspace.git("diff", "--numstat", "main", branch, "--", "app.py") == "1\t0\tapp.py"
    assert "retrieved: " in server.calls_to("proposer")[0].text
    manifest = workspace.json("out/manifest.json")
    assert manifest["scores"]["gain"] == 1
    assert 0 < manifest["budget"]["cost_per_1k_usd"] < 0.1
