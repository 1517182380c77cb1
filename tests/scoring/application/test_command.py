import signal

from promptsearch.scoring.application import command
from tests.support import parity
from tests.support.applications import (
    COMMAND,
    calls,
    everything_shown,
    has_ended,
    results,
    use_application,
    wait_until,
)

FEW = parity.cases(4, 4, 0)
SPAWN = """
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
    log("", {"child": child.pid})
"""


def family(workspace):
    return [pid for call in calls(workspace) for pid in (call["pid"], call["case"]["child"])]


def test_a_command_reads_json_and_no_shell_reads_its_arguments(workspace, model):
    code = """
        request = json.load(sys.stdin)
        print("::error::complaint", file=sys.stderr)
        output = parity(**request)
        print(json.dumps({"output": output, "trace": sys.argv[1]}) if output == "even" else output)
    """
    workspace.write_cases(FEW)
    use_application(workspace, code, {"command": [*COMMAND["command"], "$HOME; touch made"]})
    done = workspace.cli("run", "--search-only")
    assert workspace.read("out/winner.txt") == parity.BETTER
    assert {each["output"] for each in results(workspace)[parity.BETTER]} == {"odd", "even"}
    assert "$HOME; touch made" in model.calls[0].text
    assert not (workspace.root / "made").exists()
    assert "complaint" not in everything_shown(workspace, done)


def test_a_failing_command_is_quoted_as_inert_text(workspace, model):
    use_application(workspace, r"sys.exit('\n::error::\x1b[2Jno database')", COMMAND)
    said = workspace.cli("run", code=3).stderr
    assert "exited with code 1" in said
    assert "no database" in said
    assert "\x1b" not in said
    assert "\n::error" not in said


def test_endless_output_is_a_crash(workspace, model):
    use_application(workspace, "while True: print('x' * 9999)", COMMAND | {"retry_minutes": 0})
    assert "over 2 MB" in workspace.cli("run", code=3).stderr


def test_a_timeout_kills_the_command_and_its_children(workspace, model, monkeypatch):
    start = command.start

    def start_the_clock_once_it_has_a_child(*arguments, **options):
        process = start(*arguments, **options)
        wait_until(lambda: process.pid in family(workspace))
        return process

    monkeypatch.setattr(command, "start", start_the_clock_once_it_has_a_child)
    use_application(workspace, SPAWN + "    child.wait()", COMMAND | {"timeout": 0.1, "retry_minutes": 0})
    assert "no output within 0.1 s" in workspace.cli("run", code=3).stderr
    assert family(workspace)
    wait_until(lambda: all(map(has_ended, family(workspace))))


def test_a_child_left_in_the_background_neither_holds_up_the_answer_nor_lives_on(workspace, model):
    workspace.write_cases(parity.cases(1, 1, 0))
    use_application(workspace, SPAWN + "    print('even')", COMMAND)
    workspace.cli("run", "--search-only")
    assert {each["output"] for each in results(workspace)[parity.BASELINE]} == {"even"}
    wait_until(lambda: all(map(has_ended, family(workspace))))


def test_cancelling_the_run_kills_the_command_and_its_children(workspace, model):
    use_application(workspace, SPAWN + "    child.wait()", COMMAND)
    process = workspace.start("run")
    wait_until(lambda: len(calls(workspace)) == 2)
    assert not any(map(has_ended, family(workspace)))
    process.send_signal(signal.SIGTERM)
    assert "Cancelled" in process.communicate(timeout=60)[1]
    wait_until(lambda: all(map(has_ended, family(workspace))))
