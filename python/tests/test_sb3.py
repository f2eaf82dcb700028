import importlib.util
import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import mempolicy

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("sb3_contrib"), reason="install the extra sb3")


def test_the_example_learns_and_joins_the_report(run, tmp_path, monkeypatch):
    def blind(trial):
        rng = np.random.default_rng(trial.seed)
        return lambda seen: rng.integers(seen["mask"].sum())

    example = Path(__file__).parents[1] / "examples/maskable_ppo.py"
    mempolicy.score(blind, run=run, name="blind", out=tmp_path)
    monkeypatch.setattr(sys, "argv", [str(example), str(tmp_path), str(tmp_path), "--steps", "16000"])
    runpy.run_path(str(example), run_name="__main__")
    returns = mempolicy.read_results(tmp_path)["test.return"]
    assert returns["maskable-ppo"] > returns["blind"] + 0.1


def test_the_stock_policy_trains_on_a_single_environment(config):
    from sb3_contrib import MaskablePPO

    with gymnasium.make("mempolicy/Drift-v0", config=config) as env:
        model = MaskablePPO("MultiInputPolicy", env, n_steps=256, n_epochs=1, seed=1).learn(512)
    assert model.ep_info_buffer and model.rollout_buffer.action_masks.sum(1).min() < 33


def test_the_actor_as_a_network_takes_the_same_slots(config):
    import torch
    from sb3_contrib import MaskablePPO

    from mempolicy.sb3 import CandidatePolicy

    with gymnasium.make("mempolicy/Drift-v0", config=config) as env:
        model = MaskablePPO(CandidatePolicy, env, seed=1)
        network, rng, slots = model.policy.network(env), np.random.default_rng(1), set()
        seen, info = env.reset(seed=1)
        while "score" not in info:
            slots.add(network(seen))
            assert network(seen) == model.predict(seen, action_masks=seen["mask"], deterministic=True)[0]
            seen, _, _, _, info = env.step(rng.integers(seen["mask"].sum()))
        assert len(slots) > 2
        with pytest.raises(ValueError, match="only Linear layers with ReLU"):
            mempolicy.Network(env, {"draft": torch.nn.Sequential(torch.nn.Linear(3, 6), torch.nn.Tanh())})
