"""A run's files as pandas tables. Nested fields become columns with dotted names."""

import json
import math
import os
from pathlib import Path
from typing import Any

import pandas as pd

from ._bridge import MempolicyError

_FORMAT = 1


def read_results(run: str | os.PathLike[str]) -> pd.DataFrame:
    """Returns a row for each policy, by name, with columns such as `role` and `test.return`."""
    (results,) = _read(run, "results.json")
    if results.get("format") != _FORMAT:
        raise MempolicyError(f"{run} has results of format {results.get('format')}; this package reads {_FORMAT}")
    return _table([{"best_rule": False, **policy} for policy in results["policies"]]).set_index("name")


def read_episodes(run: str | os.PathLike[str]) -> pd.DataFrame:
    """Returns a row for each test episode, policy and seed. The `score.` columns are sums over questions."""
    records = _read(run, "episodes.jsonl")
    for record in records:
        if record.get("unmeasured"):
            record["score"] |= dict.fromkeys(("reward", "success", "stale"), math.nan)
    return _table(records)


def read_curves(run: str | os.PathLike[str]) -> pd.DataFrame:
    """Returns a row for each point of each learning curve."""
    curves = _read(run, "curves.jsonl")
    return _table([curve | point for curve in curves for point in curve.pop("points")])


def _read(run: str | os.PathLike[str], name: str) -> list[dict[str, Any]]:
    path = Path(run, name)
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":
            return [json.loads(text)]
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (FileNotFoundError, NotADirectoryError):
        raise MempolicyError(f"{path} does not exist; name the output folder of a finished run") from None
    except ValueError as error:
        raise MempolicyError(f"{path} is not valid JSON in UTF-8 ({error}); repeat the run to restore it") from None


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Gives each swept key a column, such as `point.budget.memory`."""
    return pd.json_normalize([row | {"point": {s["key"]: s["value"] for s in row.get("point", ())}} for row in rows])
