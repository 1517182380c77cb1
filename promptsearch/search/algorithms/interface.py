"""What a search algorithm is."""

from typing import Protocol

from promptsearch.search.harness import Search


class Algorithm(Protocol):
    """One instance is made, without arguments, for each seed."""

    async def search(self, search: Search) -> str | None:
        """Makes trials, scores them, and calls `search.lead` on each new best. Returns why it stopped."""
