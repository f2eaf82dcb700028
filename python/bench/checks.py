"""The tables that are read from what a Go test or `label --check` prints."""

import os
import re
import subprocess
from collections.abc import Callable

from measure import CLONE, Bench, spend
from pages import table

LABELLED = {"LoCoMo": ["locomo:locomo", "--context", "512"], "BEAM": ["beam:beam/100K"]}


def logged(bench: Bench, package: str, tests: str, **variables: str) -> str:
    command = ["go", "test", f"./{package}", "-count=1", "-timeout=30m", "-v", "-run", tests]

    def work(_: object) -> str:
        child = subprocess.run(command, cwd=CLONE, env=os.environ | variables, capture_output=True, text=True)
        if child.returncode or "--- PASS" not in child.stdout:
            raise SystemExit(f"{' '.join(command)} did not pass:\n{child.stdout}{child.stderr}")
        return child.stdout

    return bench.once([*command, *variables.values()], work)[0]


def found(pattern: str, output: str) -> list[tuple[str, ...]]:
    if matches := [match.groups() for match in re.finditer(pattern, output)]:
        return matches
    raise ValueError(f"nothing matches {pattern!r} in:\n{output}")


def blind(bench: Bench) -> str:
    counts = {  # each pattern has the number of cases, and then the count
        "a fact changes, and the new value is returned": r"changes: of (\d+), (\d+) return",
        "… with no outdated value beside it": r"changes: of (\d+),.* (\d+) of those",
        "… or only an outdated value is returned": r"changes: of (\d+),.* (\d+) return only",
        "a paraphrased question finds its fact": r"paraphrases: of (\d+), (\d+) pass",
        "a look-alike removes a true fact": r"look-alike facts: of (\d+), (\d+) are no longer",
    }
    columns = {}
    for policy in ("builtin", "builtin-semantic"):
        output = logged(bench, "agent/serve", "^TestBlindCases$", MEMPOLICY_BLIND=policy)
        by_language = (zip(*found(pattern, output), strict=True) for pattern in counts.values())
        columns[f"`{policy}`"] = [f"{sum(map(int, some))} of {sum(map(int, cases))}" for cases, some in by_language]
    return table(["cases in which", *columns], zip(counts, *columns.values(), strict=True))


def labels(bench: Bench) -> str:
    def check(arguments: list[str]) -> list[str]:
        command = ["label", *arguments, "--check"]
        output, _ = bench.once(command, lambda _: spend(bench.program, *command, one_core=False).output)
        ((correlation,),) = found(r"\(Spearman\): (\S+ \[.*?\])", output)
        ((lost,),) = found(r"which is (\S+) below", output)
        overlaps = found(r"(\d+) by gold, (\d+) by both", output)
        return [correlation, lost, *(f"{both} of {gold}" for gold, both in overlaps)]

    head = ["corpus", "rank correlation", "return lost by the pick", "gold evidence found", "superseded turns found"]
    return table(head, ([title, *check(arguments)] for title, arguments in LABELLED.items()))


def coverage(bench: Bench) -> str:
    output = logged(bench, "experiments/internal/stats", "^Test(Coverage|FamilyWiseError)$")
    false = {row[0]: row[1] for row in found(r"\.go:\d+: (.*?) +any false verdict ([\d.]+)", output)}
    rows = found(r"\.go:\d+: (.*?) +mean ([\d.]+), share ([\d.]+), difference ([\d.]+)", output)
    head = ["simulated test set", "return", "success", "lead", "false verdicts"]
    return table(head, ([*row, false.get(row[0], "")] for row in rows))


def off_policy(bench: Bench) -> str:
    tests = "^TestIntervalsCoverTheSimulatorsValue$/^(cutoff_0.72|no_cutoff|builtin)$"
    output = logged(bench, "train/ope", tests, MEMPOLICY_SLOW="1")
    estimators = ["ips", "self-normalised", "doubly-robust"]
    pattern = r"\.go:\d+: (.*) by \w+: truth" + "".join(rf"(?s:.*?){name} +covers ([\d.]+)" for name in estimators)
    return table(["policy estimated", *(f"`{name}`" for name in estimators)], found(pattern, output))


TABLES: dict[str, Callable[[Bench], str]] = {
    "blind": blind,
    "labels": labels,
    "coverage": coverage,
    "off-policy": off_policy,
}
