"""What an evalset asks for that promptsearch lacks. It is all refused at once, unless the user leaves it out."""

from collections import Counter
from collections.abc import Collection

from promptsearch.errors import InputError


class Omissions:
    """Collects the assertions and settings that could not be read, by name."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}

    def add(self, name: str, place: str) -> None:
        self.counts[name] += 1
        self._first_places.setdefault(name, place)

    def refuse_unless(self, left_out: Collection[str]) -> None:
        refused = [name for name in self.counts if name not in left_out]
        if not refused:
            return
        lines = [
            f"{self._first_places[name]}: `{name}` is not supported ({self.counts[name]:,} in all)."
            for name in refused
        ]
        cure = (
            "Write a check of another type, such as `llm-rubric` or a `python` function in a file. Or measure "
            f"without, and leave the file as it is: `evalset: {{file: ..., leave_out: [{', '.join(self.counts)}]}}`."
        )
        raise InputError("\n".join([*lines, cure]))
