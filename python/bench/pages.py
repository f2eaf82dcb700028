"""Puts tables into the manual's pages."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from measure import locked, write_whole


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (head, *rows)]
    if len(lines) == 1:
        raise ValueError(f"the table of {', '.join(head)} has no rows")
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def splice(page: Path, name: str, text: str) -> None:
    """Replaces what stands between `<!-- table: NAME -->` and the next `<!-- end -->`."""
    start, end = f"<!-- table: {name} -->", "<!-- end -->"
    with locked(page.parent):
        old = page.read_text(encoding="utf-8")
        place = re.search(f"{re.escape(start)}((?:(?!<!-- table: ).)*?){end}", old, re.DOTALL)
        if not place or old.count(start) > 1:
            raise ValueError(f"{page} needs one {start}, followed by {end}")
        write_whole(page, f"{old[: place.start(1)]}\n\n{text}\n\n{old[place.end(1) :]}")
