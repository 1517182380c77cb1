from dataclasses import replace

from promptsearch.evalset.case import Case


def test_traits_are_worked_out_once_and_anew_for_a_changed_case():
    asked = []

    def find_traits(case):
        asked.append(case)
        return case.expected

    case = Case("key", "hash", "Parcel 1", {}, ("odd",), {}, "cases.jsonl:1", find_traits=find_traits)
    assert not asked
    assert case.traits == case.traits == ("odd",)
    assert asked == [case]
    assert replace(case, expected=("even",)).traits == ("even",)
    assert replace(case, find_traits=None).traits == ()
