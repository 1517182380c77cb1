"""Cases with images, from their files to a verified candidate."""

import base64
import io
import json

import PIL.Image
import pytest

from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.target import load_target
from tests.run.test_tools import propose, reply
from tests.support import parity
from tests.support.grading import evaluated, verdict
from tests.support.servers import ScriptedModel, model_config, use_server

QUESTION = "Is the number on this parcel's label odd, or is it even? Please look closely."


def picture(shade, size=8):
    file = io.BytesIO()
    PIL.Image.new("L", (size, size), shade).save(file, "PNG")
    return file.getvalue()


def encoded(shade):
    return base64.b64encode(picture(shade)).decode()


def part(shade):
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded(shade)}"}}


def shade_in(call):
    (url,) = (each["image_url"]["url"] for each in call.messages[-1]["content"] if "image_url" in each)
    return PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).getpixel((0, 0))


def use_images(workspace, server, rows, changes=None):
    workspace.write("prompts/triage/v1.txt", parity.BASELINE)
    workspace.write_cases(rows)
    use_server(workspace, server, changes)


def test_images_reach_a_verified_candidate_and_stay_out_of_it(workspace, serve):
    def answer(call):
        if call.model == "proposer":
            return parity.answer(call)
        is_told = parity.RULE in call.messages[0]["content"]
        return reply(text=("even", "odd")[is_told and shade_in(call) % 2])

    for shade in range(100, 164):
        workspace.write(f"scans/{shade}.png", picture(shade))
    rows = [{**case, "input": QUESTION, "image": f"scans/{case['id'][1:]}.png"} for case in parity.cases()]
    server = serve(ScriptedModel(answer))
    use_images(workspace, server, rows)
    proposed = propose(workspace)
    proposed.verify(code=0)
    written = [file.read_text() for file in (workspace.root / "out").rglob("*") if file.is_file()]
    written += [workspace.git("diff", "main", proposed.branch), json.dumps(workspace.ledger())]
    assert not any(encoded(0)[:10] in text for text in written)

    proposed.edit_base("scans/163.png", picture(1))
    assert "stale" in json.dumps(proposed.verify(code=1))


def test_the_task_and_the_judge_get_an_image_in_their_own_form(workspace, serve):
    grade = {"content": [{"type": "text", "text": verdict(1)}]}
    server = serve(ScriptedModel(lambda call: grade if call.model == "claude" else reply(text="A square.")))
    parts = [{"type": "text", "text": "What is"}, part(3), {"type": "text", "text": "here?"}]
    changes = {
        "models.judge": model_config(server, "claude", provider="anthropic"),
        "targets.triage.evals": [{"type": "llm-rubric", "value": "It is true of the image."}],
        "targets.triage.min_cases.validation": 1,
        "search.repeats": 1,
    }
    use_images(
        workspace, server, [{"input": [{"role": "user", "content": parts}], "split": "validation"}], changes
    )
    assert evaluated(workspace)[0]["failures"] == []
    assert server.calls_to("task")[0].messages[-1]["content"] == parts
    source = {"type": "base64", "media_type": "image/png", "data": encoded(3)}
    assert {"type": "image", "source": source} in server.calls_to("claude")[0].messages[-1]["content"]


def test_images_count_against_the_dollar_cap(workspace, serve):
    usage = {"usage": {"prompt_tokens": 1400, "completion_tokens": 1}}
    server = serve(ScriptedModel(lambda _: reply(text="odd") | usage))
    workspace.write("large.png", picture(0, 1024))
    rows = [{**case, "image": "large.png"} for case in parity.cases()]
    changes = {"models.task.price": {"input": 1, "output": 1}, "search.budget.usd": 0.01}
    use_images(workspace, server, rows, changes)
    assert workspace.cli("eval", code=None).code != 0
    assert len(server.calls) * 1401 / 1e6 <= 0.01


def cases_of(workspace, rows, prompt="Look.", **settings):
    workspace.write("prompt.txt", prompt)
    workspace.write_cases([{**row, "split": "tuning"} for row in rows], "data/cases.jsonl")
    workspace.configure({"targets.t": {"prompt": "prompt.txt", "evalset": "data/cases.jsonl", **settings}})
    return load_target(open_project(workspace.root / "search.yaml"), "t").evalset.seen


def test_a_case_is_known_by_its_images_content(workspace):
    workspace.write("data/a.PNG", picture(1))
    anthropic = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": encoded(1)}}
    forms = ["a.PNG", "file://a.PNG", part(1)["image_url"]["url"], [part(1)], json.dumps([anthropic])]
    (key,) = {case.key for form in forms for case in cases_of(workspace, [{"input": form}])}
    assert cases_of(workspace, [{"input": [part(2)]}])[0].key != key
    assert not any(case.images for case in cases_of(workspace, [{"input": "See a.PNG"}, {"input": "Hi"}]))
    workspace.write("data/b.bmp", b"BM")
    with pytest.raises(InputError, match=r"cases.jsonl:3: an image cannot be read"):
        cases_of(workspace, [{"input": name} for name in ("a.PNG", "a.PNG", "b.bmp")])

    rows = [{"ask": f"{QUESTION}{'!' * n}", "scan": [part(n // 2)]} for n in range(6)]
    assert len({case.cluster for case in cases_of(workspace, rows, "{{scan}} {{ask}}")}) == 3

    (case,) = cases_of(workspace, [{"input": "Hi", "image": "a.PNG"}], application={"function": "app.py:f"})
    assert (len(case.images), case.unmarked) == (1, {"input": "Hi", "image": "a.PNG"})


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("secret.png", "not in the repository"),
        ("../../secret.png", "not in the repository"),
        ("data:image/png;base64,c2VjcmV0", "cannot be read"),
        ([{"type": "image_url", "image_url": {"url": "https://example.invalid/secret"}}], "by its address"),
    ],
)
def test_an_image_that_cannot_be_read_is_refused(workspace, cell, said):
    workspace.write("../secret.png", picture(1))
    with pytest.raises(InputError, match=f"cases.jsonl:1: .*{said}") as raised:
        cases_of(workspace, [{"input": cell}])
    assert "secret" not in str(raised.value)
