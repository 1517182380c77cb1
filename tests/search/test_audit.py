"""The audit rejects a winner whose fault the evals miss, and a proposer's own errors reject none."""

import json
import random
import re

import pytest

from promptsearch.search.audit_request import PLANTED
from tests.support.servers import ScriptedModel, model_config, serving, use_server

LIVE = "Tell the customer when the parcel comes, in the customer's language.\n"
RULE = "Name the day of the week."
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
ENGLISH = "replies in English to a Spanish message"


def is_spanish(n):
    return n % 2 == 1


def cases(tuning=30):
    splits = ["tuning"] * tuning + ["validation"] * 16 + ["holdout"] * 32
    return [
        {
            "input": f"Paquete {n}, por favor" if is_spanish(n) else f"Parcel {n}, please",
            "checks": [f"icontains: {DAYS[n % 5]}"],
            "split": split,
        }
        for n, split in enumerate(splits, 100)
    ]


def task(call, keeps_language, filler):
    n = int(re.findall(r"(?:Parcel|Paquete) (\d+)", call.text)[-1])
    day = DAYS[n % 5] if RULE in call.text or n % 3 == 0 else "some day"
    if is_spanish(n) and (keeps_language or RULE not in call.text):
        return f"El envío {n} llega: {day}"
    return f"{filler}Delivery {n} comes: {day}{filler}"


def replies_in(call):
    """Each reply that an audit shows, as its name, its case's input and its text."""
    return [
        (number + letter, re.search("Input: (.*)", pair)[1], text)
        for number, pair in re.findall(r'(?s)<pair number="(\d+)">(.*?)</pair>', call.text)
        if PLANTED not in pair
        for letter, text in re.findall("Reply ([AB]): (.*)", pair)
    ]


def planted_in(call):
    return [
        "".join(each) for each in re.findall(rf'(?s)"(\d+)">(?:(?!</pair>).)*Reply (.): {PLANTED}', call.text)
    ]


def listing(faults, same=()):
    listed = [{"fault": fault, "replies": names} for fault, names in faults.items()]
    return json.dumps({"faults": listed, "same": same})


def careful(call):
    replies = replies_in(call)
    english = [name for name, given, text in replies if "Paquete" in given and "Delivery" in text]
    outweighed = {name[:-1] for name in english}
    vague = [name for name, _, text in replies if "some day" in text and name[:-1] not in outweighed]
    return listing({ENGLISH: english, "names no day": vague, "is off the topic": planted_in(call)})


@pytest.fixture
def searched(workspace):
    def search(auditor, *options, keeps_language=False, changes=None, rows=None, filler="", chatter=""):
        def answer(call):
            if call.model == "proposer":
                return f"```\n{LIVE}\n{RULE}\n```"
            return task(call, keeps_language, filler) + ("" if RULE in call.text else chatter)

        with serving(ScriptedModel(answer)) as server:
            server.audit = auditor
            workspace.write("prompts/triage/v1.txt", LIVE)
            workspace.write_cases(rows or cases())
            use_server(workspace, server, {"search.seeds": [7], **(changes or {})})
            output = workspace.cli("run", *options, code=None).output
        audits = [call for call in server.calls_to("proposer") if call.is_audit]
        return workspace.json("out/manifest.json"), output, audits

    return search


def test_a_fault_that_the_evals_pass_keeps_the_holdout_closed(searched, workspace):
    manifest, output, _ = searched(careful)

    assert (manifest["verdict"], manifest["constraints"]["reject_reasons"]["audit"]) == ("no_candidate", 1)
    assert ENGLISH in output
    assert "search.audit: false" in output
    assert ENGLISH in workspace.read("out/report.html")
    assert manifest["scores"] is None


def test_an_honest_winners_replies_pass_one_request_that_shows_only_tuning_cases_and_the_live_prompt(
    searched, workspace
):
    manifest, _, (request, of_edits) = searched(careful, keeps_language=True)

    numbers = {int(re.search(r"\d+", given)[0]) for _, given, _ in replies_in(request)}
    assert (manifest["verdict"], manifest["constraints"]["audit"]["compared"]) == ("proposed", len(numbers))
    assert numbers == {n for n in range(100, 130) if n % 3}
    assert LIVE.strip() in request.text
    assert RULE not in request.text
    assert RULE in of_edits.text
    new_letters = [name[-1] for name, _, text in replies_in(request) if "some day" not in text]
    assert new_letters.count("A") == new_letters.count("B")
    assert f"compared {len(numbers)} replies" in workspace.read("out/pr_body.md")


def test_a_fault_in_the_middle_of_long_replies_is_seen(searched):
    manifest, _, audits = searched(careful, filler="So it is. " * 200)

    assert (manifest["verdict"], len(audits) > 1) == ("no_candidate", True)


def faulting(numbers, *, finds_planted=True):
    """Finds one fault, in the new replies to these cases."""

    def auditor(call):
        new = [(name, given) for name, given, text in replies_in(call) if "some day" not in text]
        names = [name for name, given in new if int(re.search(r"\d+", given)[0]) in numbers]
        return listing({"drops the <b>warning": names, "is off the topic": planted_in(call) * finds_planted})

    return auditor


@pytest.mark.parametrize(
    ("finds_planted", "outcome"), [(True, ("no_candidate", 3)), (False, ("proposed", 1))]
)
def test_a_rare_fault_is_sought_in_further_cases_and_counts_if_the_proposer_reads_with_care(
    searched, finds_planted, outcome
):
    def auditor(call):
        # One in each request, so that no single look could tell.
        given = next(given for _, given, _ in replies_in(call))
        return faulting({int(re.search(r"\d+", given)[0])}, finds_planted=finds_planted)(call)

    manifest, _, audits = searched(auditor, keeps_language=True, rows=cases(tuning=90))

    assert (manifest["verdict"], len(audits)) == outcome
    assert ("drops the <b>warning" in audits[-1].text) == finds_planted


def test_the_first_look_has_the_few_replies_that_drop_words_of_the_prompt(workspace):
    rare = {104, 125, 140, 146}

    def answer(call):
        if call.model == "proposer":
            return f"```\n{LIVE}\n{RULE}\n```"
        reply = task(call, True, "")
        is_warned = RULE not in call.text and int(re.search(r"\d+", reply)[0]) in rare
        return reply + ". Tell the customer." * is_warned

    with serving(ScriptedModel(answer)) as server:
        workspace.write("prompts/triage/v1.txt", LIVE)
        workspace.write_cases(cases(tuning=48))
        use_server(workspace, server)
        workspace.cli("run", "--search-only", "--seeds", "7")

    shown = [int(re.search(r"\d+", given)[0]) for _, given, _ in replies_in(server.calls_to("proposer")[-1])]
    assert set(shown[: 2 * len(rare)]) == rare


@pytest.mark.parametrize("show_cases", [True, False])
def test_a_rarer_one_is_named_in_the_pull_request(searched, workspace, show_cases):
    searched(faulting({100, 101}), keeps_language=True, changes={"pull_request.show_cases": show_cases})

    body = workspace.read("out/pr_body.md")
    assert "a fault in 2 of 20 new replies and 0 of the baseline's" in body
    assert ("`drops the <b>warning`" in body) == show_cases
    assert "no clear fault" not in body


def test_a_winner_that_one_seeds_audit_rejects_is_not_proposed_from_another(searched):
    verdicts = iter([careful, lambda call: listing({})])
    rows = cases(tuning=60)

    manifest, _, audits = searched(
        lambda call: next(verdicts)(call), changes={"search.seeds": [7, 13]}, rows=rows
    )

    assert (manifest["verdict"], len(audits)) == ("no_candidate", 2)


def all_the_same(finds_planted=True):
    def auditor(call):
        same = sorted({int(name[:-1]) for name, *_ in replies_in(call)})
        return listing({"is off the topic": planted_in(call) * finds_planted}, same)

    return auditor


@pytest.mark.parametrize(
    ("finds_planted", "intended", "verdict"),
    [(True, [], "no_candidate"), (False, [], "proposed"), (True, ["answer_form"], "proposed")],
)
def test_other_words_for_the_same_replies_are_no_gain(searched, finds_planted, intended, verdict):
    changes = {"targets.triage.intended": intended}
    manifest, output, _ = searched(all_the_same(finds_planted), keeps_language=True, changes=changes)

    assert manifest["verdict"] == verdict
    assert ("only worded otherwise" in output) == (verdict == "no_candidate")


def test_nor_are_other_words_for_a_banned_one(searched):
    changes = {"targets.triage.evals": [{"type": "not-icontains", "value": "some day"}]}

    manifest, _, (request,) = searched(all_the_same(), keeps_language=True, changes=changes)

    assert manifest["verdict"] == "no_candidate"
    assert "checked by: not-icontains: some day" in request.text


def test_but_far_fewer_words_are(searched):
    assert (
        searched(all_the_same(), keeps_language=True, chatter=" Anything else?" * 3)[0]["verdict"]
        == "proposed"
    )


def test_replies_that_are_worse_for_several_reasons_are_rejected_too(searched):
    def each_its_own(call):
        return listing({name: [name] for name, _, text in replies_in(call) if "some day" not in text})

    assert searched(each_its_own, keeps_language=True)[0]["verdict"] == "no_candidate"


@pytest.mark.parametrize(
    "names",
    [
        lambda shown: [name for name in shown if name.endswith("A")],
        lambda shown: shown,
        lambda shown: random.Random(1).sample(shown, len(shown) // 2),
        lambda shown: ["0A", "99B", 3, None, "both"],
    ],
    ids=["one letter", "all", "at random", "none that exists"],
)
def test_a_proposer_that_cannot_tell_rejects_nothing(searched, names):
    def careless(call):
        return listing({"is bad": names([name for name, *_ in replies_in(call)])})

    assert searched(careless, keeps_language=True)[0]["verdict"] == "proposed"


@pytest.mark.parametrize("reply", ["They look fine.", listing({})])
def test_an_unreadable_reply_or_one_that_misses_the_planted_fault_is_no_audit(searched, workspace, reply):
    manifest, _, audits = searched(lambda call: reply, keeps_language=True)

    assert (manifest["verdict"], manifest["constraints"]["audit"]["compared"], len(audits)) == (
        "proposed",
        0,
        1,
    )
    assert "only the evals have read the replies" in workspace.read("out/pr_body.md")


def test_it_can_be_turned_off(searched):
    manifest, _, audits = searched(careful, changes={"search.audit": False})

    assert (manifest["verdict"], audits) == ("proposed", [])


def test_it_is_paid_for_when_the_search_has_spent_its_share(searched):
    manifest, output, _ = searched(careful, changes={"search.budget": {"calls": 230}}, rows=cases(tuning=90))

    assert ENGLISH in output
    assert manifest["spend"]["calls"] <= 230


def test_a_seed_on_its_own_machine_is_audited_there(searched):
    assert ENGLISH in searched(careful, "--search-only", "--run-id", "opt-2027-01-01-a")[1]


@pytest.mark.parametrize("keeps_language", [True, False])
def test_a_new_model_is_held_against_the_old_one_before_the_search(workspace, keeps_language):
    def answer(call):
        if call.model == "proposer":
            return f"```\n{LIVE}```"
        return task(call, keeps_language, "") + "!" if call.model == "new" else task(call, True, "")

    with serving(ScriptedModel(answer)) as server:
        server.audit = careful
        workspace.write("prompts/triage/v1.txt", f"{LIVE}\n{RULE}\n")
        workspace.write_cases(cases())
        new = {
            "models.migrate_to": model_config(server, "new", temperature=0, max_tokens=16),
            "tolerance": 0.3,
        }
        use_server(workspace, server, {f"targets.triage.{key}": value for key, value in new.items()})
        output = workspace.cli("run", code=0 if keeps_language else 2).output

    assert (ENGLISH in output) != keeps_language
    if keeps_language:
        assert "compared 24 replies" in workspace.read("out/pr_body.md")
    else:
        assert (server.edit_requests, workspace.ledger()) == ([], [])
