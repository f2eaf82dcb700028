"""The CPU time of whole configs, beside the first release's. Each program runs the config that it ships."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import CLONE, Bench, Row, build
from runs import TIMED, Run, number, run

COMMIT = "429bb5e"


def measure(bench: Bench) -> Iterator[Row]:
    def unpack_and_build(folder: Path) -> str:
        source = bench.scratch / COMMIT
        source.mkdir()
        archive = subprocess.run(["git", "archive", COMMIT], cwd=CLONE, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
        return build(source, folder / COMMIT).name

    name, folder = bench.once(["build", COMMIT], unpack_and_build)
    for config in TIMED:
        pairs = [(run(bench, config, None, i), run(bench, config, folder / name, i)) for i in range(bench.repeats)]
        ours, theirs = (min(side, key=lambda each: each.cpu) for side in zip(*pairs, strict=True))
        seconds = f"{ours.cpu:,.0f} s", f"commit {COMMIT}: {theirs.cpu:,.0f} s"
        if config == "quickstart":
            yield Row("`quickstart`, CPU time", *seconds, ours.cpu / theirs.cpu, at_most=0.5)
        else:
            what = f"`{config}` on parts, beside whole turns, CPU time"
            yield Row(what, *seconds, ours.cpu / theirs.cpu, at_most=1)
        yield returns(ours, theirs, 1 if config == "quickstart" else None)


def returns(ours: Run, theirs: Run, target: float | None) -> Row:
    learners = list(theirs.results.index[theirs.results.role == "learned"])
    now, then = ([one[name]["test.return"] for name in learners] for one in (ours, theirs))
    what = f"… the returns of {', '.join(f'`{name}`' for name in learners)}, and their lowest ratio"
    lowest = min(new / old for new, old in zip(now, then, strict=True))
    return Row(what, ", ".join(map(number, now)), ", ".join(map(number, then)), lowest, at_least=target)
