"""Steps in a candidate's life, in the parity world."""

from tests.support import parity


def run(workspace, changes=None, *arguments):
    """A proposed run; returns the name of its branch."""
    if changes:
        workspace.configure(changes)
        workspace.commit()
    workspace.cli("run", "--seeds", "7", *arguments)
    return f"opt/{workspace.json('out/manifest.json')['run_id']}"


def propose_next(model, text):
    model.answer = lambda call: f"```\n{text}```" if call.model == "proposer" else parity.answer(call)


def branches(workspace):
    listed = workspace.git("ls-remote", "origin", "opt/*")
    return [line.split("refs/heads/")[1] for line in listed.splitlines()]


def files_on(workspace, branch):
    workspace.git("fetch", "-q", "origin")
    return workspace.git("diff", "--name-only", f"origin/main...origin/{branch}").split("\n")


def annotate(workspace, branch, *, amend=False):
    """A person's commit on the candidate's branch."""
    [path] = (each for each in files_on(workspace, branch) if each.endswith("-annotation.md"))
    workspace.git("switch", "-q", branch)
    workspace.write(path, workspace.read(path) + "Only the last digit decides parity.\n")
    workspace.git("commit", "-qa", *(("--amend", "--no-edit") if amend else ("-m", "Explain")))
    workspace.git("push", "-qf", "origin", branch)
    workspace.git("switch", "-q", "main")


def merge(workspace, branch):
    workspace.git("pull", "-q", "--no-rebase", "--no-edit", "origin", branch)
    workspace.git("push", "-q", "origin", "main", f":{branch}")
