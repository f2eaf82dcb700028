"""Runs a shipped config once for all the tables that read it, and formats its figures."""

import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from measure import Bench, spend

import mempolicy

Result = Any  # a policy's row of mempolicy.read_results
Cell = Callable[[Result], str]

TIMED = ("quickstart", "locomo", "longmemeval")  # the configs whose CPU time is published


@dataclass(frozen=True)
class Run:
    command: str
    folder: Path
    cpu: float
    results: pd.DataFrame

    def __getitem__(self, name: str) -> Result:
        return self.results.loc[name]

    def source(self) -> str:
        """Says how to repeat the run, and how large it is."""
        first = self.results.iloc[0]
        seeds = self.results["test.seeds"].max()
        size = f"{first['test.questions']:,} questions, " if self.results["test.questions"].nunique() == 1 else ""
        return f"`{self.command}` ({size}{seeds} seed{'s' if seeds > 1 else ''})"


def run(bench: Bench, command: str, program: Path | None = None, repeat: int = 0) -> Run:
    """Does `mempolicy run COMMAND`, with this clone's program unless another is given. Each repeat is a new run."""
    words = shlex.split(command)

    def work(folder: Path) -> str:
        if command in TIMED:  # a resumed run would count only the last of its time
            shutil.rmtree(folder / "run", ignore_errors=True)
        peers = {"MEMPOLICY_PYTHON": sys.executable, "MEMPOLICY_PEER_VECTORS": str(bench.work / "peer-vectors.db")}
        return str(spend(program or bench.program, "run", *words, "--out", folder / "run", one_core=False, **peers).cpu)

    name = [program.name, *words] if program else words
    cpu, folder = bench.once([*name, f"(repeat {repeat})"] if repeat else name, work)
    return Run(f"mempolicy run {command}", folder / "run", float(cpu), mempolicy.read_results(folder / "run"))


def sources(*runs: Run) -> str:
    return f"\n\nFrom {', '.join(each.source() for each in runs)}."


def number(value: float, form: str = ".3f") -> str:
    return format(value, f"z{form}" if form[0] != "+" else f"+z{form[1:]}").replace("-", "\N{MINUS SIGN}")


def within(value: float, interval: Sequence[float] | float | None, form: str = ".3f") -> str:
    """A test with too few episodes has no interval."""
    ends = f" [{number(interval[0], form)}, {number(interval[1], form)}]" if isinstance(interval, list) else ""
    return number(value, form) + ends


def scores(result: Result) -> str:
    return f"{number(result['test.return'])} / {number(result['test.success'])}"


def mean(measure: str, form: str = ".3f") -> Cell:
    return lambda result: number(result[f"test.{measure}"], form)


def estimate(measure: str, form: str = ".3f") -> Cell:
    return lambda result: within(result[f"test.{measure}"], result[f"test.intervals.{measure}"], form)


def lead(over: str = "best_rule") -> Cell:
    """The paired difference in return from the best rule or the baseline, whose own cell is empty."""

    def cell(result: Result) -> str:
        value, interval, verdict = (result[f"versus_{over}.return.{key}"] for key in ("value", "interval", "verdict"))
        if pd.isna(value):
            return ""
        decimals = next((n for n in range(3, 9) if round(value, n)), 3)  # so that a tiny lead keeps its sign
        return f"{within(value, interval, f'+.{decimals}f')}, {verdict}"

    return cell
