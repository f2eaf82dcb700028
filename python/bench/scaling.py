"""What ten times the input costs. The conversations are generated, and env/scale_test.go plays the longest."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Bench, Cost, Row, spend

MESSAGES = 6_000  # about 100,000 tokens


def conversation(bench: Bench, messages: int) -> Path:
    path = bench.scratch / f"conversation-{messages}.jsonl"
    options = [f"--option={option}" for option in ("train=0", "validation=0", "test=1", f"messages={messages}")]
    spend(bench.program, "data", "export", "drift", *options, "--out", path)
    return path


def command(bench: Bench, *words: str | Path) -> Cost:
    return spend(bench.program, *words, "--out", Path(tempfile.mkdtemp(dir=bench.scratch)) / "out")


def training(bench: Bench, episodes: int) -> Cost:
    return bench.run(f"""
        seeds = [1]
        stream = {{kind = "drift", options = {{train = 16, validation = 1, test = 1}}}}
        budget = {{memory = 512, context = 64}}
        policy = [{{name = "linucb", episodes = {episodes}}}]
    """)[0]


def tenfold(what: str, unit: str, small: float, large: float, at_most: float) -> Row:
    return Row(what, f"{large:,.2f} {unit}", f"{small:,.2f} {unit}", large / small, at_most=at_most)


def typical(bench: Bench, work: Callable[[], Cost]) -> Cost:
    """The middle one of some short runs. Their best would be luckier than one long run can be."""
    return sorted((work() for _ in range(bench.repeats)), key=lambda cost: cost.cpu)[bench.repeats // 2]


def measure(bench: Bench) -> Iterator[Row]:
    short, long = conversation(bench, MESSAGES), conversation(bench, 10 * MESSAGES)
    small, large = typical(bench, lambda: command(bench, "label", short)), command(bench, "label", long)
    yield tenfold("`label`, 1M tokens beside 100K: CPU time", "s", small.cpu, large.cpu, 12)

    unbounded = "eval", "unbounded", "--stream"
    small = typical(bench, lambda: command(bench, *unbounded, f"jsonl:{short}"))
    large = command(bench, *unbounded, f"jsonl:{long}")
    yield tenfold("`eval unbounded`, 1M tokens beside 100K: CPU time", "s", small.cpu, large.cpu, 12)

    small = typical(bench, lambda: bench.benchmark("env", "Scale/1M-4096", 1))
    large = bench.benchmark("env", "Scale/10M-4096", 1)
    yield tenfold("an episode of 10M tokens beside 1M, on whole turns: CPU time", "s", small.cpu, large.cpu, 12)
    yield tenfold("the same: peak memory", "MB", small.megabytes, large.megabytes, 3)

    large = bench.benchmark("env", "Scale/1M-40960", 1)
    seconds = small.metric("play-CPU-s"), large.metric("play-CPU-s")
    yield tenfold("a memory budget of 40,960 beside 4,096: CPU time to play", "s", *seconds, 12)

    small, large = training(bench, 50), training(bench, 500)
    yield tenfold("500 training episodes beside 50: CPU time", "s", small.cpu, large.cpu, 12)
