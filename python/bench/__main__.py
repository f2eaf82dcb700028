"""Regenerates the tables of docs/results.md and README.md. A part is a table, or a benchmark of the speed table."""

import argparse
import os
import sys
import tempfile
import traceback
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when NumPy and the peers are imported

import checks
import readers
import speed
import studies
from measure import CLONE, Bench, locked, note
from pages import splice

TABLES = studies.TABLES | checks.TABLES | {"readers": readers.readers}
PARTS = [*TABLES, *speed.BENCHMARKS]
RESULTS, README = CLONE / "docs/results.md", CLONE / "README.md"


def regenerate(bench: Bench, part: str, again: bool) -> None:
    if part in TABLES:
        text = TABLES[part](bench)
        print(text, end="\n\n", flush=True)
        splice(README if part == "headline" else RESULTS, part, text)
        return
    if again or not speed.rows_of(bench, part).exists():
        speed.measure(bench, part)
    print(speed.rows_of(bench, part).read_text(encoding="utf-8"), end="\n\n", flush=True)
    with locked(bench.kept):  # or another copy could put back a table without these rows
        splice(RESULTS, "speed", speed.table(bench))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python python/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default all)")
    parser.add_argument("--work", type=Path, default=CLONE / "runs/bench", help="keep runs here (default runs/bench)")
    parser.add_argument("--program", type=Path, help="use this build of the clone, and do not make one")
    parser.add_argument("--repeats", type=int, default=3, help="a benchmark takes the best of this many (default 3)")
    parser.add_argument("--again", action="store_true", help="repeat benchmarks that this build has already run")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}; use {', '.join(PARTS)}")
    if args.repeats < 1:
        parser.error("--repeats must be above 0")
    if args.program and not args.program.is_file():
        parser.error(f"--program names {args.program}, which is not a file")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.repeats, args.work.resolve(), args.program)
        note(f"runs are kept in {bench.kept}")
        for part in args.parts or PARTS:
            note(part)
            start = sum(os.times()[:4])
            try:
                regenerate(bench, part, args.again)
                note(f"{part} took {sum(os.times()[:4]) - start:.0f} s of CPU time")
            except (Exception, SystemExit):
                traceback.print_exc()
                failed.append(part)
    if failed:
        sys.exit(f"these parts failed, and their tables are as they were: {' '.join(failed)}")


if __name__ == "__main__":
    main()
