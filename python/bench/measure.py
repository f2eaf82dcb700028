"""Builds the Go side, runs it as a child, and describes a comparison."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

CLONE = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Row:
    """One line of the speed table. With no target, it is there to be read beside another."""

    what: str
    first: str
    second: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None
    is_floor: bool = False  # the true ratio is higher

    def __str__(self) -> str:
        verdict = ""
        if self.at_least:
            verdict = f"at least {self.at_least:g}: {'met' if self.ratio >= self.at_least else '**missed**'}"
        elif self.at_most:
            verdict = f"at most {self.at_most:g}: {'met' if self.ratio <= self.at_most else '**missed**'}"
        digits = 4 if round(self.ratio, 2) in (self.at_least, self.at_most) else 2 if self.ratio < 100 else 0
        ratio = f"{'over ' if self.is_floor else ''}{self.ratio:.{digits}f}"
        return f"| {self.what} | {self.first} | {self.second} | {ratio} | {verdict} |"


@dataclass(frozen=True)
class Cost:
    """What a whole process took, from its start."""

    cpu: float
    wall: float
    megabytes: float
    output: str

    def metric(self, unit: str) -> float:
        """Reads a figure that a Go benchmark has reported."""
        words = self.output.split()
        return float(words[words.index(unit) - 1])

    @property
    def loop(self) -> float:
        """The CPU seconds of a Go benchmark's loop, which on one core exceed neither its clock nor the process's."""
        return min(self.cpu, self.metric("steps") / self.metric("steps/s"))


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def spend(*command: str | Path, one_core: bool = True, **variables: str) -> Cost:
    environment = os.environ | variables | ({"GOMAXPROCS": "1"} if one_core else {})
    start = time.perf_counter()
    child = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], env=environment, capture_output=True, text=True
    )
    wall = time.perf_counter() - start
    if child.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{child.stdout}{child.stderr}")
    cpu, peak = map(float, child.stdout.split()[-2:])
    return Cost(cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10), child.stdout)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for any other copy of the command that is working in the folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def build(source: Path, program: Path) -> Path:
    # Git's stamp would give the program a new hash as soon as a table had changed.
    subprocess.run(["go", "build", "-buildvcs=false", "-o", program, "./cmd/mempolicy"], cwd=source, check=True)
    return program


@dataclass
class Bench:
    """The programs of this clone, built when first needed, and what they have measured so far."""

    scratch: Path
    repeats: int
    work: Path
    built: Path | None = None

    @cached_property
    def program(self) -> Path:
        """A copy of its own, which no later build can replace in the middle of the command."""
        program = self.scratch / "mempolicy"
        return Path(shutil.copy(self.built, program)) if self.built else build(CLONE, program)

    @cached_property
    def kept(self) -> Path:
        """The folder for all that this build of the program measures."""
        folder = self.work / hashlib.sha256(self.program.read_bytes()).hexdigest()[:12]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def once(self, words: list[str], work: Callable[[Path], str]) -> tuple[str, Path]:
        """Does the work that the words name in a folder of its own, unless it is done. Returns its text and folder."""
        folder = self.kept / f"{words[0]}-{hashlib.sha256(repr(words).encode()).hexdigest()[:8]}"
        folder.mkdir(exist_ok=True)
        with locked(folder):
            if not (folder / "done").exists():
                note(f"  {' '.join(words)}")
                write_whole(folder / "done", work(folder))
        return (folder / "done").read_text(encoding="utf-8"), folder

    def benchmark(self, package: str, name: str, times: int) -> Cost:
        path = self.scratch / f"{package}.test"
        if not path.exists():
            subprocess.run(["go", "test", "-c", "-tags", "peers", "-o", path, f"./{package}"], cwd=CLONE, check=True)
        return spend(path, "-test.run=^$", f"-test.bench=^Benchmark{name}$", f"-test.benchtime={times}x")

    def run(self, config: str, *arguments: str, one_core: bool = True) -> tuple[Cost, Path]:
        """Runs `mempolicy run` on the text of a config, in a new folder."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "bench.toml").write_text(config)
        command = self.program, "run", folder / "bench.toml", "--out", folder / "run"
        return spend(*command, *arguments, one_core=one_core), folder / "run"
