"""Scores Python code on a finished run's splits, and adds it to that run's report."""

import math
import operator
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, SupportsIndex

import pandas as pd

from ._games import Games, Observation, Settings
from .env import MemoryEnv
from .frames import read_results
from .network import Network, Role
from .vector import MemoryVectorEnv

Policy = Callable[[Observation], SupportsIndex]
"""Returns the slot of the candidate to take."""

Part = Literal["train", "validation"]


@dataclass(frozen=True)
class Trial:
    """One fold under one seed, at one point of any sweep. It gives every episode but those that will be tested."""

    config: Path
    fold: int
    seed: int
    texts: Callable[[], tuple[str, list[str]]]
    """For the policy to call while it is tested: `MemoryEnv.texts` of the decision that it was given."""
    kinds: list[str]
    action_names: list[str]
    feature_names: dict[str, list[str]]
    point: Mapping[str, Any] = field(default_factory=dict)
    """The value of each key that the run sweeps."""
    _games: Games | None = field(default=None, repr=False)
    _curve: list[dict[str, float]] = field(default_factory=list, repr=False)

    def env(self, part: Part = "train") -> MemoryEnv:
        return MemoryEnv(**self._with(part, {}))

    def vector_env(self, num_envs: int, part: Part = "train", **keywords: Any) -> MemoryVectorEnv:
        return MemoryVectorEnv(num_envs, **self._with(part, keywords))

    def checkpoint(self, policy: Policy, *, episodes: int, train_return: float) -> float:
        """Returns a policy's validation return, and adds that to the learning curve.

        `episodes` counts those trained on so far, and `train_return` is how the latest went.
        """
        if self._games is None or not math.isfinite(train_return):
            raise ValueError("a checkpoint needs a trial from score, and a finite train_return")
        if isinstance(policy, Network):
            validation = policy._send(self._games, fold=self.fold, seed=self.seed, name="checkpoint", role="learned")
        else:
            validation = _play_part(self._games, policy, self.fold, "validation", self.seed)
        self._curve.append(
            {"episodes": operator.index(episodes), "train": float(train_return), "validation": validation}
        )
        return validation

    @property
    def _settings(self) -> Settings:
        return {"config": self.config, "fold": self.fold, "overrides": self.point}

    def _with(self, part: str, keywords: dict[str, Any]) -> dict[str, Any]:
        overrides = {**self.point, **keywords.pop("overrides", {})}
        return dict(config=self.config, fold=self.fold, part=_not_test(part), overrides=overrides, **keywords)


def _not_test(part: str) -> str:
    if part == "test":
        raise ValueError("a trial does not give its test episodes; use train or validation")
    return part


def score(
    fit: Callable[[Trial], Policy],
    *,
    run: str | os.PathLike[str],
    name: str,
    out: str | os.PathLike[str],
    role: Role = "learned",
) -> pd.DataFrame:
    """Calls `fit` for each swept point, fold and seed of `run`, and tests the policy that it returns.

    Writes the results and report of the run's policies and this one into `out`, and returns those results.
    A `Network` is played by the program, and gets a policy file there.
    """
    games = Games(1, {"entrant": {"run": run, "out": out, "name": name, "role": role}})
    try:
        while True:
            curves = [
                _try(fit, games, Path(run, "config.toml"), fold, seed)
                for fold in range(len(games.setup["folds"]))
                for seed in games.setup["seeds"]
            ]
            reply, _ = games.bridge.call({"submit": True, "curves": [curve for curve in curves if curve["points"]]})
            if "setup" not in reply:
                return read_results(out)
            games.set_up(reply["setup"])  # the next point of the sweep
    finally:
        games.bridge.close()


def _try(fit: Callable[[Trial], Policy], games: Games, config: Path, fold: int, seed: int) -> dict[str, Any]:
    """Fits and tests a policy, and returns its learning curve."""
    point = {setting["key"]: setting["value"] for setting in games.setup["point"]}
    trial = Trial(config, fold, seed, games.texts, games.kinds, games.action_names, games.feature_names, point, games)
    policy = fit(trial)
    if isinstance(policy, Network):
        policy._send(games, fold=fold, seed=seed, enter=True)
    else:
        _play_part(games, policy, fold, "test", seed)
    return {"fold": fold, "seed": seed, "points": trial._curve}


def _play_part(games: Games, policy: Policy, fold: int, part: str, seed: int) -> float:
    """Returns the mean reward of a question."""
    reward, questions = 0.0, 0
    for episode in range(len(games.setup["folds"][fold][part])):
        start = {"fold": fold, "part": part, "episode": episode, "seed": seed}
        records, scores = games.play([{"env": 0, "start": start}])
        while not scores:
            records, scores = games.play([{"env": 0, "choice": operator.index(policy(games.observe(records[0])))}])
        reward += scores[0]["return"] * scores[0]["questions"]
        questions += scores[0]["questions"]
    return reward / max(questions, 1)
