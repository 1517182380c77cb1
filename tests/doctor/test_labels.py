from tests.support import parity


def test_a_label_that_every_prompt_contradicts_is_listed_until_it_is_edited(workspace, model):
    cases = parity.cases()
    workspace.write_cases([*cases[:16], cases[16] | {"expected": "odd"}, *cases[17:]])
    workspace.cli("run", "--search-only", "--seeds", "7")
    section = workspace.read("out/report.html").partition('id="doubted"')[2].partition("</section>")[0]
    assert section.count("Parcel") == section.count("Parcel 116") == 1
    assert (
        'cases.jsonl:17: labelled "odd"; 2 prompts said "even"' in workspace.cli("doctor", code=None).stdout
    )
    workspace.write_cases(cases)
    assert "labels to check" not in workspace.cli("doctor", code=None).stdout
