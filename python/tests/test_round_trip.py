"""From entry credit to a served policy file."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from test_client import serving

import mempolicy


def random_network(source, seed=1, hidden=8):
    """Writes every message, and leaves what to forget and recall to random weights."""
    rng, outputs = np.random.default_rng(seed), len(source.action_names)
    retrieve = 3.0 * (np.array(source.action_names) == "retrieve")
    scorers = {}
    for kind in ("evict", "recall"):
        first = rng.normal(size=(hidden, len(source.feature_names[kind]))) / 4, rng.normal(size=hidden)
        scorers[kind] = [first, (rng.normal(size=(outputs, hidden)) / 4, retrieve)]
    return mempolicy.Network(source, scorers)


def contexts_of(run, policy):
    lines = [json.loads(line) for line in (run / "contexts.jsonl").read_text().splitlines()]
    return [line | {"policy": None} for line in lines if line["policy"] == policy]


def test_credit_worked_out_by_hand(tmp_path):
    lines = [
        {"id": 1, "text": "I live in Cologne."},
        {"id": 2, "text": "I live in Porto now."},
        {"question": "Where do I live?", "evidence": [2], "stale": [1]},
    ]
    (tmp_path / "towns.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with mempolicy.MemoryEnv(kind="jsonl", path=tmp_path / "towns.jsonl", part="test") as env:
        env.reset()
        with pytest.raises(mempolicy.MempolicyError, match="has not ended an episode"):
            env.credit()
        rewards = [env.step(slot)[1] for slot in (0, 0, 1, 1)]  # write both, and show both
        env.reset()
        credit = env.credit()
    cologne, porto = -0.5 - 0.1 * 5 / 1000, 1 - 0.1 * 6 / 1000  # they have five and six tokens
    assert rewards == pytest.approx([0, 0, 0, cologne + porto])
    assert credit["value"].shape == (4, env.action_space.n)
    assert credit["value"][0, :2] == pytest.approx([0, -cologne])  # write, skip
    assert credit["value"][1, :3] == pytest.approx([0, -porto, -cologne])  # write, skip, update
    assert sorted(credit["value"][2:, 1]) == pytest.approx([cologne, porto])
    assert credit["seen"].sum() == 5
    assert (list(credit["tokens"][1, 1:3]), list(credit["removes"][1, :3])) == ([6, 5], [False, True, True])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_list_of_seeds_gives_each_environment_the_episodes_and_credit_of_a_single_one(config, mode):
    envs = mempolicy.MemoryVectorEnv(2, mode, config=config)
    with mempolicy.MemoryEnv(config=config) as single:
        seen, _ = envs.reset(seed=[None, 7])
        for want, _ in (single.reset(seed=7) if episode == 0 else single.reset() for episode in range(2)):
            ended = False
            while not ended:
                assert data_equivalence({key: values[1] for key, values in seen.items()}, want, exact=True)
                slot = int(single.kinds[want["kind"]] == "recall")
                want, _, ended, _, _ = single.step(slot)
                seen, *_ = envs.step([0, slot])
            if mode == "NextStep":
                seen, *_ = envs.step([0, 0])
            assert data_equivalence(envs.credit(1), single.credit(), exact=True) and single.credit()["gain"].any()
    with pytest.raises(ValueError, match="a list of 2"):
        envs.reset(seed=[1])
    envs.close()


@pytest.mark.parametrize("parts", ["true", "false"])
def test_the_program_plays_a_network_as_python_does_and_exports_it(config, parts, tmp_path, mempolicy_command):
    run, out, checks = tmp_path / "run", tmp_path / "out", []
    mempolicy_command("run", config, "--set", f"agent.parts={parts}", "--out", run)

    def fit(trial):
        network = random_network(trial)
        in_python = trial.checkpoint(network.__call__, episodes=0, train_return=0)
        checks.append(trial.checkpoint(network, episodes=5, train_return=0.25))
        assert checks[-1] == pytest.approx(in_python)
        return network

    mempolicy.score(lambda trial: random_network(trial).__call__, run=run, name="called", out=out)
    results = mempolicy.score(fit, run=out, name="net", out=out)
    assert contexts_of(out, "net") == contexts_of(out, "called")
    assert results["test.success"]["net"] > 0
    curve = mempolicy.read_curves(out).query("policy == 'net' and episodes == 5")
    assert (list(curve["validation"]), list(curve["train"])) == (checks, [0.25, 0.25])
    assert json.loads(mempolicy_command("export", out, "--policy", "net"))["origin"]["validation_return"] == max(checks)
    assert mempolicy_command("export", out, "--policy", "linucb") == mempolicy_command(
        "export", run, "--policy", "linucb"
    )


def test_a_saved_network_serves_the_same_contexts(tmp_path):
    towns = ["Graz", "Porto", "Oslo", "Lyon", "Turin", "Ghent", "Cork", "Split"]
    lines = [
        {"id": i, "text": f"My friend {i * 37} lives in {town}{' now' * (i % 3)}."} for i, town in enumerate(towns)
    ]
    lines = [line | {"time": "2024-03-01T09:30:00Z"} for line in lines]
    question = {"question": "Where does my friend live?", "evidence": [0]}
    (tmp_path / "towns.jsonl").write_text("\n".join(map(json.dumps, [*lines, question])))
    with mempolicy.MemoryEnv(kind="jsonl", path=tmp_path / "towns.jsonl", part="test", memory=50, context=30) as env:
        network, shown = random_network(env), []
        seen, info = env.reset(options={"seed": 4})
        while "score" not in info:
            slot = network(seen)
            if env.action_names[seen["actions"][slot]] == "retrieve":
                shown.append(env.texts()[1][slot])
            seen, _, _, _, info = env.step(slot)
    network.save(tmp_path / "policy.json", seed=4)
    with serving(tmp_path, tmp_path / "policy.json") as url:
        memory = mempolicy.Client("ana", url, token="sesame")
        for line in lines:
            memory.observe(line["text"], time=line["time"])
        assert [entry["text"] for entry in memory.recall(question["question"])["entries"]] == shown
        assert 1 < len(shown) < len(memory.entries()) < len(towns)


def test_a_network_that_no_file_can_hold_is_refused(config):
    with mempolicy.MemoryEnv(config=config) as env:
        width = len(env.feature_names["evict"])
        for scorers, words in [
            ({"evcit": []}, "give some of"),
            ({"evict": []}, "an output for each"),
            ({"evict": [(np.zeros((1, width)), [0])]}, "an output for each"),
            ({"evict": [(np.zeros((width, 6)), np.zeros(6))]}, f"give \\(outputs, {width}\\)"),
            ({"evict": [(np.full((6, width), np.nan), np.zeros(6))]}, "not finite"),
        ]:
            with pytest.raises(ValueError, match=words):
                mempolicy.Network(env, scorers)


def test_each_point_of_a_sweep_is_fitted_and_scored(config, tmp_path, mempolicy_command):
    sweep = "--set", "sweep.budget.memory=[64,512]", "--set", "sweep.agent.hits=[4,40]", "--set", "seeds=[3]"
    mempolicy_command(
        "run", config, "--only", "fifo", *sweep, "--baseline", "budget.memory=64", "--out", tmp_path / "run"
    )
    slots = {}

    def fit(trial):
        with trial.env() as env:
            slots[trial.point["agent.hits"]] = env.action_space.n
        retrieve = np.array(trial.action_names) == "retrieve"
        return mempolicy.Network(trial, {"recall": [(np.zeros((6, len(trial.feature_names["recall"]))), retrieve)]})

    results = mempolicy.score(fit, run=tmp_path / "run", name="mine", out=tmp_path / "out")
    mine, fifo = (results.query(f"policy == '{name}'") for name in ("mine", "fifo"))
    assert list(mine["test.return"]) == list(fifo["test.return"]) and mine["test.return"].nunique() > 2
    assert mine["versus_baseline.against"].str.startswith("mine[", na=False).sum() == 2
    assert slots[4] < slots[40] == 41
    exported = mempolicy_command("export", tmp_path / "out", "--policy", "mine[agent.hits=4,budget.memory=64]")
    assert json.loads(exported)["settings"]["memory"] == 64


def test_a_run_from_before_parts_is_scored_on_whole_messages(run, tmp_path):
    old = shutil.copytree(run, tmp_path / "old")
    (old / "config.toml").write_text((run / "config.toml").read_text().replace("parts = false", ""))

    def fit(trial):
        with trial.env() as env:
            assert env.action_space.n == 33
        return lambda seen: int(trial.kinds[seen["kind"]] == "recall")

    returns = mempolicy.score(fit, run=old, name="mine", out=tmp_path / "out")["test.return"]
    assert returns["mine"] == returns["fifo"]


def test_the_example_learns_from_credit(run, tmp_path, monkeypatch):
    example = Path(__file__).parents[1] / "examples/entry_credit.py"
    monkeypatch.setattr(sys, "argv", [str(example), str(run), str(tmp_path), "--episodes", "12"])
    runpy.run_path(str(example), run_name="__main__")
    returns = mempolicy.read_results(tmp_path)["test.return"]
    assert returns["ridge"] > returns["fifo"] + 0.1
