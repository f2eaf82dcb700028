"""What the single and the vector environment share: some games in one child."""

import os
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ._bridge import Bridge, MempolicyError

Observation = dict[str, Any]
"""`kind`, and for each slot its `actions`, `features` and `mask`."""

Credit = dict[str, NDArray[Any]]
"""For each step and slot of an episode: `value`, `gain`, `cost`, `seen`, `entry`, `tokens`, `removes`, `certain`."""

Move = dict[str, Any]

_CREDIT = np.dtype(
    [
        ("value", "<f4"),
        ("gain", "<f4"),
        ("cost", "<f4"),
        ("seen", "<f4"),
        ("entry", "<u4"),
        ("tokens", "<i4"),
        ("removes", "?"),
        ("certain", "?"),
    ]
)


class Settings(TypedDict, total=False):
    """The keywords of an environment. docs/reference/python.md describes them."""

    config: str | os.PathLike[str]
    part: str
    fold: int
    kind: str
    path: str | os.PathLike[str]
    memory: int
    context: int
    parts: bool
    overrides: Mapping[str, Any]


_CONFIG_KEYS = {
    "kind": "stream.kind",
    "path": "stream.path",
    "memory": "budget.memory",
    "context": "budget.context",
    "parts": "agent.parts",
}


def opening(**settings: Unpack[Settings]) -> dict[str, Any]:
    """Turns keywords into the request that opens a session."""
    if unknown := sorted(settings.keys() - Settings.__optional_keys__):
        raise TypeError(f"unknown keyword {unknown[0]!r}; use one of {', '.join(sorted(Settings.__optional_keys__))}")
    overrides = {_CONFIG_KEYS[name]: value for name, value in settings.items() if name in _CONFIG_KEYS}
    overrides.update(settings.get("overrides", {}))
    return {
        "config": settings.get("config", "quickstart"),
        "overrides": [{"key": key, "value": value} for key, value in overrides.items()],
    }


class Games:
    def __init__(self, count: int, opening: dict[str, Any]) -> None:
        self.bridge = Bridge()
        self.set_up(self.bridge.open(envs=count, **opening))

    def set_up(self, setup: dict[str, Any]) -> None:
        self.setup = setup
        self._steps: dict[int, int] = {}  # of the episode that last ended in each game
        self.slots: int = self.setup["slots"]
        self.feature_names: dict[str, list[str]] = {kind["name"]: kind["features"] for kind in self.setup["kinds"]}
        self.kinds = list(self.feature_names)
        self.action_names: list[str] = self.setup["actions"]
        shape, largest = (self.slots, self.setup["width"]), np.finfo(np.float32).max
        self.action_space = spaces.Discrete(self.slots)
        self.observation_space = spaces.Dict(
            kind=spaces.Discrete(len(self.kinds)),
            actions=spaces.Box(0, len(self.action_names) - 1, (self.slots,), np.int64),
            features=spaces.Box(-largest, largest, shape, np.float32),
            mask=spaces.MultiBinary(self.slots),
        )
        self._record = np.dtype(
            [
                ("reward", "<f8"),
                ("ended", "<i8"),
                ("kind", "<i8"),
                ("actions", "<i8", self.slots),
                ("features", "<f4", shape),
                ("mask", "i1", self.slots),
            ]
        )

    def episodes(self, fold: int, part: str) -> list[str]:
        """Returns the ids of a part's episodes, and closes the games if there are none."""
        folds = self.setup["folds"]
        if fold not in range(len(folds)):
            problem = f"fold is {fold!r}; use a value from 0 to {len(folds) - 1}"
        elif not folds[fold].get(part):
            problem = f"the split has no {part!r} episodes; use part {[p for p in folds[fold] if folds[fold][p]]}"
        else:
            return list(folds[fold][part])
        self.bridge.close()
        raise MempolicyError(problem)

    def play(self, moves: list[Move]) -> tuple[NDArray[np.void], dict[int, dict[str, Any]]]:
        """Returns a record for each move, and the scores of the games that have ended."""
        reply, payload = self.bridge.call({"step": moves}, len(moves) * self._record.itemsize)
        scores = {}
        for ending in reply.get("endings", ()):
            scores[ending["env"]], self._steps[ending["env"]] = ending["score"], ending["steps"]
        return np.frombuffer(payload, self._record), scores

    def credit(self, game: int) -> Credit:
        _, payload = self.bridge.call({"credit": game}, self._steps.get(game, 0) * self.slots * _CREDIT.itemsize)
        records = np.frombuffer(payload, _CREDIT).reshape(-1, self.slots)
        return {name: records[name].copy() for name in _CREDIT.names or ()}

    def texts(self) -> tuple[str, list[str]]:
        texts = self.bridge.call({"texts": 0})[0]["texts"]
        return texts["event"], texts["candidates"]

    def observe(self, records: Any) -> Observation:
        return {key: records[key].copy() for key in self.observation_space}


class OnePart:
    """An environment over one part of one fold, with names for the numbers in its observations."""

    kinds: list[str]
    """The kinds of decision, by `observation["kind"]`."""
    action_names: list[str]
    """The actions, by the values of `observation["actions"]`."""
    feature_names: dict[str, list[str]]
    """The columns of `observation["features"]` for each kind. Those beyond are zero."""
    episodes: list[str]
    """The ids of the episodes that `reset` draws from."""
    notes: list[str]
    """What was left out of the data or repaired, and why."""

    def _open(self, count: int, settings: Settings) -> None:
        self._settings = settings
        self._games = games = Games(count, opening(**settings))
        self._fold, self._part = settings.get("fold", 0), settings.get("part", "train")
        self.episodes, self.notes = games.episodes(self._fold, self._part), games.setup["notes"]
        self.kinds, self.action_names, self.feature_names = games.kinds, games.action_names, games.feature_names

    def _start(self, game: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None) -> Move:
        start = {"episode": int(rng.integers(len(self.episodes))), "seed": int(rng.integers(2**63))}
        for key, value in (options or {}).items():
            if key not in start or not isinstance(value, int | np.integer) or not 0 <= int(value) < 2**63:
                raise ValueError(f"options has {key}={value!r}; give episode or seed, as whole numbers from 0")
            start[key] = int(value)
        return {"env": game, "start": {"fold": int(self._fold), "part": self._part, **start}}
