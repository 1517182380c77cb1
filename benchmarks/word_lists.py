"""Generates texts as a script for test data does: by filling a form's gaps from lists of words."""

import string

LISTS, ENTRIES = 6, 25


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 7)))


def word_lists(rng):
    """Lists whose entries have one to three words, as products or places do."""
    return [
        [" ".join(word(rng) for _ in range(rng.choice((1, 1, 2, 3)))) for _ in range(ENTRIES)]
        for _ in range(LISTS)
    ]


def form_of(words, lists, gaps, rng):
    """A form is the choices for each of its places. So many lists stand at random places among the words."""
    form = [[each] for each in words]
    for entries in rng.sample(lists, gaps):
        form.insert(rng.randint(0, len(form)), entries)
    return form


def filled(form, rng):
    return " ".join(map(rng.choice, form))
