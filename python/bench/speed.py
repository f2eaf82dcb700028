"""The speed table. Each benchmark is a module whose `measure` yields some of its rows."""

import importlib
import importlib.metadata
import os
import platform
import re
import subprocess
from pathlib import Path

from measure import CLONE, Bench, write_whole

BENCHMARKS = ["released", "ppo", "bandit", "encoder", "serving", "scaling"]
PEERS = ["stable-baselines3", "vowpalwabbit", "onnxruntime", "mem0ai", "langgraph"]


def rows_of(bench: Bench, benchmark: str) -> Path:
    return bench.kept / f"{benchmark}.md"


def measure(bench: Bench, benchmark: str) -> None:
    rows = importlib.import_module(benchmark).measure(bench)  # only now, since each needs its own peers
    write_whole(rows_of(bench, benchmark), "\n".join(map(str, rows)))


def table(bench: Bench) -> str:
    """Never mixes builds: a benchmark that this one has not run gets a row that says so."""
    lines = ["| work | measured | beside | ratio | target |", "|---|---|---|---|---|"]
    for benchmark in BENCHMARKS:
        path = rows_of(bench, benchmark)
        lines.append(path.read_text(encoding="utf-8") if path.exists() else f"| `{benchmark}` | not measured | | | |")
    return "\n".join([*lines, "", machine()])


def machine() -> str:
    info = Path("/proc/cpuinfo")
    processor = info.read_text() if info.exists() else ""
    model = re.search(r"model name\s*: (.*)", processor)
    go = subprocess.check_output(["go", "env", "GOVERSION"], cwd=CLONE, text=True).strip()
    versions = [f"{name} {found.version}" for name in PEERS for found in importlib.metadata.distributions(name=name)]
    hardware = f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"
    hardware += " (AVX-512)" if "avx512f" in processor else " (AVX2)" if "avx2" in processor else ""
    return f"Measured on {hardware}, with {', '.join([platform.system(), go, *versions])}."
