"""Python classes as worlds, through the real program."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mempolicy._bridge import find_binary

EXAMPLES = Path(__file__).parent.parent / "examples"


def play(folder: Path, old: str = "", new: str = "", *flags: str) -> subprocess.CompletedProcess[str]:
    source = (EXAMPLES / "cellar.py").read_text()
    assert old in source
    (folder / "cellar.py").write_text(source.replace(old, new))
    command = [find_binary(), "run", shutil.copy(EXAMPLES / "cellar.toml", folder), "--out", folder / "run", *flags]
    return subprocess.run(
        command, env={**os.environ, "MEMPOLICY_PYTHON": sys.executable}, capture_output=True, text=True
    )


def test_lessons_save_steps_in_a_world_that_prints(tmp_path: Path) -> None:
    done = play(tmp_path, "        thing, place =", "        print('noise')\n        thing, place =")
    assert done.returncode == 0, done.stderr[-2000:]
    tests = {p["name"]: p["test"] for p in json.loads((tmp_path / "run/results.json").read_text())["policies"]}
    assert tests["remem-style"]["extras"]["steps"]["value"] < tests["none"]["extras"]["steps"]["value"] - 2
    # Once a thing has been found, an errand is to go, to take and to put.
    assert tests["remem-style"]["along"][-1]["world"]["steps"]["value"] < 4
    assert "Steps along the stream" in (tmp_path / "run/report.html").read_text()


def test_one_worker_plays_in_one_process(tmp_path: Path) -> None:
    telling = "        print('reset in', __import__('os').getpid())\n        self.wanted, self.holding ="
    done = play(tmp_path, "        self.wanted, self.holding =", telling, "--workers", "1")
    assert done.returncode == 0, done.stderr[-2000:]
    assert len(set(re.findall(r"reset in (\d+)", done.stderr))) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("class Cellar", "class Attic", "has no class called Cellar"),
        ("self.holding = True", "self.holding = 1 / 0", "ZeroDivisionError"),
        ("self.holding = True", "raise SystemExit", "ended"),
        ("progress=1", "progress=100", "use a share from 0 to 1"),
        ('f"{thing}/{n}"', "thing", "twice"),
        ('"You are in a cellar."', "str(__import__('time').time_ns())", "the same commands gave"),
    ],
)
def test_a_faulty_world_is_named_with_its_fault(tmp_path: Path, old: str, new: str, cause: str) -> None:
    done = play(tmp_path, old, new)
    assert done.returncode != 0 and cause in done.stderr
