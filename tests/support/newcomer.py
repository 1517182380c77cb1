"""A repository as a new user has it: a prompt file and a CSV."""

from tests.support import parity

FROM_URL = "https://github.com/example/promptsearch.git@" + "ab12" * 10


def write_files(workspace, count=160):
    workspace.write("prompt.txt", parity.BASELINE)
    rows = (f"Parcel {n} has arrived,{('even', 'odd')[n % 2]}\n" for n in range(100, 100 + count))
    workspace.write("cases.csv", "input,expected\n" + "".join(rows))


def init(workspace, server, *options, code=0):
    models = ("--model", "task", "--proposer", "proposer", "--base-url", server.url)
    return workspace.cli("init", *models, *options, code=code)
