"""Words for why a prompt that was scored is rejected."""

FAULTS_IN_RESULTS = {
    "must_not_regress": "did worse on cases that must not regress",
    "label": "lost much on one label, field, check or kind of case",
    "constant": "gave many cases nearly the same reply, or only a word or two",
    "demand": "broke a limit of the live prompt, or dropped a part that it asks for",
    "audit": "gave replies that the proposer finds worse than the live prompt's",
    "wording": "gained only by other words for the same replies",
    "accident": "went by an accident of the cases, or by hindsight",
    "lost_rule": "dropped a rule that must stay",
    "outdated": "gained on older cases and lost on the newest",
    "hollow": "gained only on made-up rows, or where the live prompt's answer is accepted too",
    "guesses": "gained by listing several guesses",
    "catch_all": "gained by replies that pass for other cases too",
    "drift": "gave lists or fields that are further from the expected ones",
    "reasoning": "made the model write a block such as `<think>` before its answer",
    "echo": "gained by repeating the input",
    "misread": "gave replies that your code would misread",
    "tidied": "gained by what your code removes from a reply",
    "unfinished": "had many replies cut off at `max_tokens`",
    "common_cases": "did worse with each case counted as often as it occurs",
    "other_target": "did worse on another target that has the same prompt",
    "floor": "fell below an eval's floor",
    "cost": "cost more than the cap",
    "latency": "were slower than the cap allows",
}
"""The rejections that only a prompt which has won its race can get."""
