"""`label` on a real terminal."""

import contextlib
import os
import pty
import signal
import subprocess
import sys
import termios

from tests.support.applications import wait_until
from tests.support.pool import rows_of

KEYS, LINE, LAST = "[q] quit", "/q quits.", "to undo]"


class Person:
    """Sits at the terminal of one `promptsearch label`."""

    def __init__(self, terminal, process):
        self._terminal, self._process = terminal, process

    def reads(self, end):
        screen = b""
        while not screen.endswith(end.encode()):
            screen += os.read(self._terminal, 1)
        return screen.decode()

    def presses(self, key, after=KEYS):
        """Gives what was shown before. A key that comes before it is asked for would be dropped."""
        screen = self.reads(after)
        wait_until(lambda: not self.has_echo())
        os.write(self._terminal, key.encode())
        return screen

    def types(self, text):
        self.presses("o")
        self.reads(LINE)
        os.write(self._terminal, text.encode())

    def interrupts(self):
        self._process.send_signal(signal.SIGINT)
        # Python acts on a signal that comes just before a read only once the read returns.
        os.write(self._terminal, b"\n")

    def has_echo(self):
        return bool(termios.tcgetattr(self._terminal)[3] & termios.ECHO)


@contextlib.contextmanager
def sitting(workspace):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "promptsearch", "label"]
    process = subprocess.Popen(command, cwd=workspace.root, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        yield (person := Person(ours, process))
        assert process.wait(120) == 0 and person.has_echo()
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_slips_can_be_undone_after_leaving_and_at_the_last_row(awaiting):
    with sitting(awaiting) as person:
        for key in "211u":
            person.presses(key)
        person.types("odd\nodd")
        person.reads("several lines")
        person.types("od\x1b[Dd\n")
        person.reads("arrow keys")
        person.types("")
        person.interrupts()
        person.reads("goes on from here")
    assert [row["expected"] for row in rows_of(awaiting)] == ["odd", "even", *[""] * 10]

    with sitting(awaiting) as person:
        assert "[3/12]" in person.presses("u")
        for key in "2" * 10 + "1":
            person.presses(key)
        assert "Log these 12 labels?" in person.presses("u", after=LAST)
        assert "[12/12]" in person.presses("2")
        person.presses("y", after=LAST)
        person.reads("triage: proposed")
    assert awaiting.json("out/manifest.json")["labelling"]["won"] == 12
