"""Stops a search whose baseline loses its points because the evalset has other names for its labels."""

import re
from collections import Counter
from collections.abc import Sequence

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.case import LONGEST_LABEL, SET_ITEM, label_key, part_label
from promptsearch.evalset.graded_parts import fields_in
from promptsearch.evalset.named_labels import names_labels
from promptsearch.scoring.baseline_checks.answer_form.finding import IF_INTENDED, SELDOM
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.evals.words import has_words
from promptsearch.target import Target

MOST_SHOWN = 3
MOSTLY = 2 / 3
"""A reply is another name for an answer when this part of its cases expect that. The rest allows for mistakes."""

_OPTION = re.compile(
    r"(?:^[-* ]*\(?|(?<=\s)\(?(?=\w[.)]))(\w+) ?[.):=-] +(\S.*?)(?=[,;]? +\(?\w[.)] |[ \t]*$)", re.MULTILINE
)


def check_labels_agree(pairs: Sequence[Pair], target: Target) -> None:
    """Raises InputError when the baseline answers as its prompt says, with labels that no case expects."""
    items = {pair.answer for pair in pairs if pair.field == SET_ITEM}
    # The items of a set say more than the set as a whole.
    for field in sorted(dict.fromkeys(pair.field for pair in pairs), key=lambda field: field != SET_ITEM):
        # A reply with one of a set's labels lacks the others, and is no other name for the set.
        own = [pair for pair in pairs if pair.field == field and (field or pair.reply not in items)]
        if not own or not (renamed := _renamed(own, target) or _all_renamed(own, target)):
            continue
        expected = {pair.answer for pair in own}
        how = "that the evalset uses otherwise" if renamed[0].reply in expected else "that no case expects"
        where = f" in `{field}`" if field else ""
        replies, answers = ([pair.reply for pair in renamed], [pair.answer for pair in renamed])
        raise InputError(
            f"{renamed[0].case.place}: of the baseline's {len(own)} replies on validation, {len(renamed)} are labels "
            f"of its prompt {how}{where}, such as {_shown(replies)}. The evalset has {_shown(answers)}. "
            "A search would reward any prompt that renames the labels, better or not. Write them alike in the prompt "
            "and the evalset, or name the column that has the prompt's labels as `columns.expected`. "
            f"{IF_INTENDED}"
        )


def _renamed(pairs: Sequence[Pair], target: Target) -> list[Pair]:
    """Those of one field's pairs in which the prompt has one name for a label, and the evalset another."""
    prompt, labels = target.live.content, _labels_of(pairs[0].field, target)
    expected = Counter(pair.answer for pair in pairs)
    strays = [
        pair
        for pair in pairs
        if pair.is_mismatch and 0 < len(pair.reply) <= LONGEST_LABEL
        if pair.reply not in expected and pair.reply not in labels and has_words(prompt, pair.reply)
        if pair.reply not in fields_in(pair.answer).values()  # That is the same label in another form.
    ]
    # A weak baseline pairs no reply with one answer. But then most replies are strays, and most labels unnamed.
    is_most = 2 * len(strays) > len(pairs) and len({pair.reply for pair in strays}) > 1
    if is_most and not names_labels(prompt, labels, as_written=True):
        return strays

    given = Counter(pair.reply for pair in pairs)
    together = Counter((pair.reply, pair.answer) for pair in strays)

    def is_other_name(reply: str, answer: str) -> bool:
        count = together[reply, answer]
        return (
            count > 1
            and bool(answer)
            and count >= MOSTLY * given[reply]
            and 2 * count >= expected[answer]
            and 2 * (given[reply] - count) < len(pairs) - expected[answer]  # It is no reply to everything.
            and not has_words(prompt, answer)
        )

    renamed = [pair for pair in strays if is_other_name(pair.reply, pair.answer)]
    return renamed if is_enough_for_a_gain(len(renamed), len(pairs)) else []


def _all_renamed(pairs: Sequence[Pair], target: Target) -> list[Pair]:
    """The same for a baseline that is almost never right, whichever of the evalset's labels its prompt mentions."""
    if sum(not pair.is_mismatch for pair in pairs) > SELDOM * len(pairs):
        return []
    # A label in another letter case, or with words around it, is the same label.
    wrong = [
        pair
        for pair in pairs
        if pair.is_mismatch and pair.answer and 0 < len(pair.reply) <= LONGEST_LABEL
        if not has_words(pair.reply, pair.answer, any_case=True)
        if label_key(pair.reply) != label_key(pair.answer)
        if pair.reply not in fields_in(pair.answer).values()
    ]
    prompt = target.live.content
    offered = [pair for pair in wrong if has_words(prompt, pair.reply)]
    # The lines of a prompt may be the only sign, where there are too many labels or options for any to recur.
    listed = [pair for pair in wrong if _is_option(pair, target)]
    for found in (_one_to_one(offered), listed):
        # One reply to everything matches the commonest answer, and no more.
        if 2 * len(found) > len(pairs) and len({pair.reply for pair in found}) > 1:
            return found if is_enough_for_a_gain(len(found), len(pairs)) else []
    return []


def _one_to_one(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs that recur, and fit when each reply is taken as the name of one answer."""
    meanings: dict[str, str] = {}
    # The cases of a cluster repeat one mistake, which is no sign of a name.
    links = dict.fromkeys((pair.reply, pair.answer, pair.case.cluster) for pair in pairs)
    for (reply, answer), count in Counter(link[:2] for link in links).most_common():
        if count > 1 and reply not in meanings and answer not in meanings.values():
            meanings[reply] = answer
    return [pair for pair in pairs if meanings.get(pair.reply) == pair.answer]


def _is_option(pair: Pair, target: Target) -> bool:
    """Whether the model read the reply as the mark of an option, as in `B. Paris`, and the answer as an option."""
    variables = pair.case.variables
    sent = [target.live.content, pair.case.input]
    if not target.settings.application:
        sent = [message.content for message in target.prompt.render(variables)]
    options = dict(_OPTION.findall("\n".join(sent)))
    return pair.reply in options and pair.answer in options.values()


def _labels_of(field: str, target: Target) -> set[str]:
    """The closed set of answers that one graded part has, if it has one."""
    evalset = target.evalset
    parts = {text for case in evalset.seen for name, text in case.parts if name == field}
    if all(label_key(part_label(field, text)) in evalset.guarded_labels for text in parts) and parts:
        return parts
    return set() if field else set(evalset.labels.values())


def _shown(labels: Sequence[str]) -> str:
    return ", ".join(
        f'"{label[:LONGEST_LABEL]}"' for label in [*dict.fromkeys(filter(None, labels))][:MOST_SHOWN]
    )
