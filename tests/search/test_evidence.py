from tests.support import parity


def test_the_manifest_holds_convergence_block_worth_and_fixed_cases(workspace, model):
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    assert manifest["convergent_instructions"] == [{"text": parity.RULE, "seeds": [7, 13, 29]}]
    (worth,) = manifest["validation"]["block_worth"]
    assert (worth["block"], worth["worth"]) == (parity.RULE, 0.5)
    assert 0 < worth["interval"][0] < 0.5 < worth["interval"][1]
    assert (manifest["validation"]["fixed"], manifest["validation"]["broken"]) == (8, 0)


def test_one_seed_is_uncorroborated(workspace, model):
    workspace.cli("run", "--seeds", "7")
    assert "uncorroborated" in workspace.read("out/pr_body.md")
