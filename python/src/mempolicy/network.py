"""A linear or MLP policy that the program can play by itself, and so export and serve."""

import os
from collections.abc import Mapping
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from ._games import Games, Observation, Settings, opening

Role = Literal["rule", "learned", "supervised", "reference"]

_Layer = tuple[NDArray[np.float64], NDArray[np.float64]]


class _Source(Protocol):
    """An environment or a trial."""

    @property
    def kinds(self) -> list[str]: ...
    @property
    def action_names(self) -> list[str]: ...
    @property
    def feature_names(self) -> dict[str, list[str]]: ...
    @property
    def _settings(self) -> Settings: ...


class Network:
    """Scores each candidate from its row of features, and takes the highest. It keeps a copy of the weights.

    `scorers` has, for each kind of decision, a `torch.nn.Linear`, a `Sequential` of those with `ReLU` between, or a
    list of `(weights, bias)` with weights of shape (outputs, inputs). The inputs are the kind's features, with or
    without their padding, and the outputs are `action_names`. A kind that is left out takes its first candidate.
    """

    def __init__(self, source: _Source, scorers: Mapping[str, Any]) -> None:
        source = getattr(source, "unwrapped", source)
        self._settings, self._kinds = source._settings, source.kinds
        if not scorers or not scorers.keys() <= set(self._kinds):
            raise ValueError(f"scorers has the kinds {list(scorers)}; give some of {self._kinds}")
        self._layers: dict[str, list[_Layer]] = {}
        for kind, scorer in scorers.items():
            try:
                self._layers[kind] = _fitted(_layers_of(scorer), kind, source)
            except (TypeError, ValueError) as error:
                raise ValueError(f"the scorer for {kind}: {error}") from None

    def __call__(self, seen: Observation) -> int:
        layers, offered = self._layers.get(self._kinds[seen["kind"]]), int(seen["mask"].sum())
        if layers is None:
            return 0
        rows = seen["features"][:offered, : layers[0][0].shape[1]]
        for depth, (weights, bias) in enumerate(layers):
            rows = (np.maximum(rows, 0) if depth else rows) @ weights.T + bias
        return int(rows[np.arange(offered), seen["actions"][:offered]].astype(np.float32).argmax())

    def save(
        self, path: str | os.PathLike[str], *, name: str = "python", role: Role = "learned", seed: int = 1
    ) -> float:
        """Writes a policy file with the source's budgets and settings, and returns its validation return.

        `seed` samples the candidates for eviction, like that in the options of `reset`.
        """
        games = Games(1, opening(**self._settings))
        try:
            return self._send(games, fold=self._settings.get("fold", 0), seed=seed, name=name, role=role, path=path)
        finally:
            games.bridge.close()

    def _send(self, games: Games, **request: Any) -> float:
        """Has the program validate the network, and do whatever else the request says."""
        layers = {}
        for kind in games.setup["kinds"]:
            if own := self._layers.get(kind["name"]):
                taken = [games.action_names.index(action) for action in kind["actions"]]
                own = [*own[:-1], (own[-1][0][taken], own[-1][1][taken])]
                layers[kind["name"]] = [{"weights": weights.T.ravel(), "bias": bias} for weights, bias in own]
        return float(games.bridge.call({"network": {"layers": layers, **request}})[0]["validation"])


def _layers_of(scorer: Any) -> list[_Layer]:
    if hasattr(scorer, "state_dict"):  # a module of torch's, which need not be installed
        modules = list(scorer) if type(scorer).__name__ == "Sequential" else [scorer]
        names = [type(module).__name__ for module in modules]
        if names != ["Linear", "ReLU"] * (len(names) // 2) + ["Linear"]:
            raise ValueError(f"it is made of {names}, and a policy file holds only Linear layers with ReLU between")
        scorer = [
            (m.weight.tolist(), [0] * m.out_features if m.bias is None else m.bias.tolist()) for m in modules[::2]
        ]
    with np.errstate(over="ignore"):  # rounded as the file will be
        return [(np.array(w, np.float32).astype(float), np.array(b, np.float32).astype(float)) for w, b in scorer]


def _fitted(layers: list[_Layer], kind: str, source: _Source) -> list[_Layer]:
    """Checks the layers, and drops the weights of the padding."""
    features, padded = len(source.feature_names[kind]), max(map(len, source.feature_names.values()))
    if layers and layers[0][0].shape[1:] == (padded,):
        layers[0] = layers[0][0][:, :features], layers[0][1]
    inputs = features
    for depth, (weights, bias) in enumerate(layers):
        if bias.ndim != 1 or weights.shape != (len(bias), inputs):
            shapes = f"weights of shape {weights.shape} and a bias of {bias.shape}"
            raise ValueError(f"layer {depth} has {shapes}; give (outputs, {inputs}) and (outputs,)")
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise ValueError(f"layer {depth} has a weight that is not finite, so training may have diverged")
        inputs = len(bias)
    if not layers or inputs != len(source.action_names):
        raise ValueError(f"its last layer needs an output for each of {source.action_names}")
    return layers
