import pytest
import yaml

from tests.support import newcomer

TASK = '{provider: openai, model: task, base_url: "http://127.0.0.1:9/v1", max_tokens: 16}'
FIRST = "{prompt: prompt.txt, evalset: cases.csv}"
LAYOUTS = {
    "block": (
        f"# Ours\nmodels:\n    task: {TASK}\ntargets:\n    first:  # é\n        prompt: prompt.txt\n"
        "        evalset: cases.csv\n        # threshold: 0.8",
        "\n\n# How to search\nsearch: {seeds: [1]}\n",
    ),
    "last, with no line end": (f"models: {{task: {TASK}}}\ntargets:\n  first: {FIRST}", ""),
    "flow": (f"models: {{task: {TASK}}}\ntargets: {{first: {FIRST}", " }  # all\n"),
}


def set_up(workspace, config):
    newcomer.write_files(workspace)
    workspace.write("search.yaml", config)
    workspace.write("prompts/reply.txt", "Answer {ticket}\n")
    workspace.write("replies.csv", "ticket,expected\n" + "".join(f"Ticket {n},yes\n" for n in range(9)))


def add(workspace, *options, code=0):
    return workspace.cli("init", "--add", "--from-url", newcomer.FROM_URL, *options, code=code)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_rest_of_the_config_stays_byte_for_byte(workspace, layout):
    above, below = (part.replace("\n", "\r\n").encode() for part in LAYOUTS[layout])
    above = b"\xef\xbb\xbf" + above
    set_up(workspace, above + below)
    said = add(workspace, "--prompt", "prompts/reply.txt", "--evalset", "replies.csv").stdout

    now = (workspace.root / "search.yaml").read_bytes()
    assert now.startswith(above) and now.endswith(below) and b"\n" not in now.replace(b"\r\n", b"")
    added = yaml.safe_load(now)["targets"]["reply"]
    assert (added["prompt"], added["template"]) == ("prompts/reply.txt", "format")
    assert added["models"]["task"]["max_tokens"] > 16
    assert "Target `reply`" in said


def test_it_finds_the_unused_files_and_refuses_what_is_there(workspace):
    set_up(workspace, "".join(LAYOUTS["flow"]))
    (workspace.root / "replies.csv").rename(workspace.root / "reply-cases.csv")
    assert "another name" in add(workspace, "--target", "First", code=2).stderr
    add(workspace, "--target", "second", "--model", "other")
    config = workspace.read("search.yaml")
    added = yaml.safe_load(config)["targets"]["second"]
    assert (added["evalset"], added["models"]["task"]["base_url"]) == (
        "reply-cases.csv",
        "http://127.0.0.1:9/v1",
    )

    assert "--prompt" in add(workspace, code=2).stderr
    assert "`first` has" in add(workspace, "--prompt", "prompt.txt", "--evalset", "cases.csv", code=2).stderr
    assert workspace.read("search.yaml") == config


def test_it_is_measured_with_the_settings_of_its_own_call(workspace):
    task = TASK.replace("}", ", options: {stop: END, user: ours}}")
    set_up(workspace, f"models: {{task: {task}}}\ntargets:\n  first: {FIRST}\n")
    workspace.write(
        "app.py", 'create(open("prompts/reply.txt").read().format(ticket=text), max_tokens=9, top_p=0.5)'
    )
    workspace.commit()
    add(workspace, "--prompt", "prompts/reply.txt", "--evalset", "replies.csv")
    own = yaml.safe_load(workspace.read("search.yaml"))["targets"]["reply"]["models"]["task"]
    assert (own["max_tokens"], own["options"]) == (9, {"user": "ours", "top_p": 0.5})
