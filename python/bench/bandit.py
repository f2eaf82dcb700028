"""A bandit's decisions a second, beside Vowpal Wabbit's. train/peers_test.go has the same problem."""

import random
import time
from collections.abc import Iterator

import numpy as np
import vowpalwabbit
from measure import Bench, Row

ARGUMENTS = ["--cb_explore", "6", "--epsilon", "0.1", "--quiet"]
LIVE = 20_000


def problem() -> tuple[list[str], list[int]]:
    """Returns contexts as the peer's text, and the action that pays in each."""
    contexts = np.random.default_rng(1).standard_normal((1 << 14, 32))
    lines = ["| " + " ".join(f"x{i}:{value:.3f}" for i, value in enumerate(row)) for row in contexts.tolist()]
    return lines, contexts[:, :6].argmax(1).tolist()


def from_python(lines: list[str], best: list[int]) -> tuple[float, float]:
    """Returns decisions a second, and their mean reward."""
    workspace, rng, total = vowpalwabbit.Workspace(arg_list=ARGUMENTS), random.Random(1), 0
    start = time.process_time()
    for _ in range(LIVE):
        at = rng.randrange(len(lines))
        probabilities = workspace.predict(lines[at])
        (action,) = rng.choices(range(6), probabilities)
        reward = int(action == best[at])
        workspace.learn(f"{action + 1}:{-reward}:{probabilities[action]} {lines[at]}")
        total += reward
    seconds = time.process_time() - start
    workspace.finish()
    return LIVE / seconds, total / LIVE


def measure(bench: Bench) -> Iterator[Row]:
    """The peer learns after every decision. In a run, our bandits refit between episodes."""
    lines, best = problem()
    batches = {("LinUCB", 256): 2000, ("Thompson", 256): 2000, ("LinUCB", 1): 5000}
    ours, theirs = dict.fromkeys(batches, 0.0), 0.0
    for _ in range(bench.repeats):
        for (name, every), times in batches.items():
            cost = bench.benchmark("train", f"{name}Every{every}", times)
            ours[name, every] = max(ours[name, every], cost.metric("steps") / cost.loop)
        rate, reward = from_python(lines, best)
        theirs = max(theirs, rate)
    for (name, every), rate in ours.items():
        earned = bench.benchmark("train", f"{name}Every{every}", LIVE // every).metric("reward")
        yield Row(
            f"`{name.lower()}` refitted every {every}: decisions a second, and mean reward over {LIVE:,}",
            f"{rate:,.0f}, {earned:.2f}",
            f"Vowpal Wabbit from Python: {theirs:,.0f}, {reward:.2f}",
            rate / theirs,
            at_least=20 if every > 1 else None,
        )
