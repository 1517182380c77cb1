"""What the project's code adds to a prompt, or fills into it, is measured too, or the run is refused."""

import pytest

from tests.support import parity

TASK = parity.BASELINE.strip()
RULES = '"Parcels from abroad count like any other kind."'
BLANK = f"{TASK} Write {{n}} words.\nAnswer: {{answer}}"
PROMPTS = {
    "prompts.py:SYSTEM": f'SYSTEM = "{TASK}"\nRULES = {RULES}\n',
    "src/prompts.ts:SYSTEM": f'export const SYSTEM = "{TASK}"\nexport const RULES = {RULES}\n',
    "prompts.yaml:sort.system": f"sort:\n  system: {TASK}\n",
    "blank.py:SYSTEM": f"SYSTEM = {BLANK.replace('{n}', 'few')!r}\n",
    "blank.yaml": f"- role: system\n  content: {BLANK.splitlines()[0]}\n",
}
PYTHON, SCRIPT, YAML, BLANK_IN_CODE, BLANK_IN_YAML = PROMPTS
JOINS, GOES_WITH = "the code joins", "`SYSTEM` goes with another message"
IMPORTS = {
    "py": "from prompts import SYSTEM, RULES\n",
    "ts": "import { SYSTEM, RULES } from './prompts.js'\n",
}
MESSAGES = 'messages = [{"role": "system", "content": SYSTEM}]'


def dry_run(workspace, prompt, files, code):
    for path, text in {prompt.partition(":")[0]: PROMPTS[prompt], **files}.items():
        workspace.write(path, text if "import " in text else IMPORTS.get(path[-2:], "") + text)
    workspace.configure({"targets.triage.prompt": prompt})
    workspace.commit()
    return " ".join(workspace.cli("run", "--dry-run", code=code).output.split())


@pytest.mark.parametrize(
    ("prompt", "path", "code", "said"),
    [
        (PYTHON, "app.py", "log.info(SYSTEM); ask(SYSTEM + RULES)", f"2: {JOINS}"),
        (PYTHON, "app.py", "if vip: ask(SYSTEM + RULES)\nelse: ask(SYSTEM)", f"2: {JOINS}"),
        (PYTHON, "app.py", "s = SYSTEM\nfor rule in [RULES]: s += rule\nask(s)", f"3: {JOINS}"),
        (PYTHON, "app.py", f"{MESSAGES}\nmessages.append(('system', RULES))", f"3: {GOES_WITH}"),
        (SCRIPT, "src/app.ts", "let s = SYSTEM\nif (vip) s += RULES\nask(s)", f"3: {JOINS}"),
        (
            SCRIPT,
            "src/app.ts",
            f"{MESSAGES}\nmessages.push({{role: 'user', content: RULES + t}})",
            f"3: {GOES_WITH}",
        ),
        (
            YAML,
            "app.py",
            f"import yaml\nask(yaml.safe_load(open('prompts.yaml'))['sort']['system'] + {RULES})",
            f"2: {JOINS}",
        ),
        (
            BLANK_IN_CODE,
            "app.py",
            "import blank\nask(blank.SYSTEM.format(answer=a))",
            "2: the code fills `{answer}`",
        ),
        (
            BLANK_IN_YAML,
            "app.py",
            "import yaml\nask(yaml.safe_load(open('blank.yaml'))[0]['content'].format(n=3))",
            "2: the code fills `{n}`",
        ),
    ],
)
def test_text_that_the_code_adds_or_fills_in_is_refused(workspace, model, prompt, path, code, said):
    assert f"{path}:{said}" in dry_run(workspace, prompt, {path: code}, code=2)


CHAT = f"""
def answer(ticket, history):
    note = f"Sending this prompt to the model, {{SYSTEM}}"
    log.debug(note, len(SYSTEM + RULES))
    {MESSAGES}
    for turn in history:
        messages.append({{"role": turn.role, "content": turn.text}})
    messages.append({{"role": "user", "content": f"Ticket: {{ticket}}"}})
    reply = client.chat.completions.create(messages=messages)
    if not reply:
        messages.append({{"role": "system", "content": "That was empty, so please try again."}})
        reply = client.chat.completions.create(messages=messages)
    return f"The model has answered with {{reply}}"

for sample in ["My parcel has not arrived yet"]:
    ask(SYSTEM + sample)
"""


def test_history_logs_retries_tests_and_a_namesake_are_no_additions(workspace, model):
    files = {
        "app.py": CHAT,
        "tests/test_app.py": "ask(SYSTEM + RULES)",
        "other/prompts.py": f"import os\nSYSTEM = RULES = {RULES}",
        "other/app.py": "ask(SYSTEM + RULES)",
        "broken.py": "print 'prompts'",
    }
    dry_run(workspace, PYTHON, files, code=0)
