import json
import os
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import mempolicy

IDS = sorted(name for name in gymnasium.registry if name.startswith("mempolicy/"))
GENERATED = {"mempolicy/Drift-v0", "mempolicy/Drift-v1", "mempolicy/Tools-v0"}
LARGE = {"LongMemEval", "Memora", "RealMem", "RHELM"}
START = {"episode": 1, "seed": 5}


def write_lines(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture
def two_towns(tmp_path):
    return write_lines(
        tmp_path / "towns.jsonl",
        {"id": 1, "text": "I live in Cologne."},
        {"id": 2, "text": "I live in Porto now."},
        {"question": "Where do I live?", "evidence": [2], "stale": [1]},
    )


def test_every_stream_is_registered(mempolicy_command):
    streams = [line.split()[0] for line in mempolicy_command("list", "streams").splitlines()[1:]]
    unplayable = ["chats", "tasks"]  # one has no labels, and the other needs a model
    worlds = ["alfworld", "household", "world"]  # which are opened by a config
    assert set(streams) == {gymnasium.spec(name).name.lower() for name in IDS}.union(unplayable, worlds)


@pytest.mark.parametrize("name", IDS)
def test_an_environment_passes_the_checker_and_plays_to_its_end(name, two_towns, tmp_path):
    keywords = {"path": two_towns, "part": "test"} if "JSONL" in name else {}
    if "Served" in name:
        database = Path(__file__).parents[2] / "cmd/mempolicy/testdata/format-1/memory.db"
        keywords = {"path": shutil.copy(database, tmp_path), "part": "test"}
    if not (name in GENERATED or keywords or os.environ.get("MEMPOLICY_DATA")):
        pytest.skip("set MEMPOLICY_DATA to test on real data")
    if gymnasium.spec(name).name in LARGE and not os.environ.get("MEMPOLICY_SLOW"):
        pytest.skip("set MEMPOLICY_SLOW=1 to load the large data sets")
    with gymnasium.make(name, **keywords) as env:
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=name not in GENERATED)
        observation, _ = env.reset(seed=1)
        env.action_space.seed(1)
        total, ended = 0.0, False
        while not ended:
            observation, reward, ended, truncated, info = env.step(env.action_space.sample(observation["mask"]))
            assert observation in env.observation_space and not truncated and not info["masked"]
            assert not observation["features"][observation["mask"] == 0].any()
            total += reward
        assert total == pytest.approx(info["score"]["return"] * info["score"]["questions"])
        with pytest.raises(mempolicy.MempolicyError, match="call reset"):
            env.step(0)


def test_a_reward_worked_out_by_hand(two_towns):
    with gymnasium.make("mempolicy/JSONL-v0", path=two_towns, part="test").unwrapped as env:
        env.reset()
        observation, *_ = env.step(0)
        assert [env.action_names[a] for a in observation["actions"][:3]] == ["write", "skip", "update"]
        assert env.texts() == ("I live in Porto now.", ["", "", "I live in Cologne."])
        observation, *_ = env.step(2)
        assert env.kinds[observation["kind"]] == "recall"
        _, reward, ended, _, info = env.step(1)
        assert ended and info["score"]["stale"] == 0
        assert reward == pytest.approx(1 - 0.1 * 6 / 1000)  # the new turn has six tokens


def test_an_episode_without_a_decision_takes_one_step(two_towns):
    keywords = {"path": two_towns, "part": "test", "overrides": {"agent.without": ["write", "skip"]}}
    with gymnasium.make("mempolicy/JSONL-v0", **keywords) as env:
        assert env.reset()[0]["mask"].sum() == 1
        _, reward, ended, _, info = env.step(0)
        assert (reward, ended, info["score"]["questions"]) == (0, True, 1)


def test_an_empty_slot_stands_for_the_first_and_says_so(config):
    with mempolicy.MemoryEnv(config=config) as env:
        env.reset(seed=1)
        first = env.step(0)
        env.reset(seed=1)
        empty = env.step(20)
        assert data_equivalence(first[:4], empty[:4], exact=True)
        assert empty[4]["masked"] and not first[4]["masked"]
        for outside in (-1, 33):
            with pytest.raises(ValueError, match="from 0 to 32"):
                env.step(outside)


def test_the_parts_share_no_episode(config):
    episodes = []
    for part in ("train", "validation", "test"):
        with mempolicy.MemoryEnv(config=config, part=part) as env:
            episodes += env.episodes
    assert episodes == ["train-0", "train-1", "train-2", "validation-0", "test-0", "test-1", "test-2"]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_steps_as_single_environments_do(config, mode):
    envs = gymnasium.make_vec("mempolicy/Drift-v0", 3, config=config, autoreset_mode=mode)
    singles = {i: mempolicy.MemoryEnv(config=config) for i in range(3)}
    observations, _ = envs.reset(seed=1, options=START)
    for single in singles.values():
        single.reset(options=START)
    rng, just_ended = np.random.default_rng(1), []
    while singles or just_ended:
        actions = rng.integers(0, 4, 3)
        observations, rewards, ended, _, infos = envs.step(actions)
        assert observations in envs.observation_space
        assert not any(ended[i] or rewards[i] for i in just_ended)
        just_ended = []
        for i, single in list(singles.items()):
            want, reward, is_last, _, info = single.step(actions[i])
            got, got_info = {key: values[i] for key, values in observations.items()}, infos
            if is_last and mode == "SameStep":
                assert got["mask"].sum() > 1  # the first draft of the next episode
                got, got_info = infos["final_obs"][i], infos["final_info"]
            assert data_equivalence(got, want, exact=True)
            assert (rewards[i], ended[i], infos["masked"][i]) == (reward, is_last, info["masked"])
            if is_last:
                assert got_info["score"]["return"][i] == info["score"]["return"]
                singles.pop(i).close()
                just_ended.append(i)
    with pytest.raises(ValueError, match="give 3 slots"):
        envs.step([0, 0])
    envs.close()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"config": "quikstart"}, 'did you mean "quickstart"'),
        ({"memory": 0}, "memory is 0"),
        ({"overrides": {"agent.hitz": 3}}, 'did you mean "hits"'),
        ({"overrides": {"agent.evict_sample": 0}}, "no longest length"),
        ({"fold": 1}, "fold is 1"),
        ({"part": "dev"}, "no 'dev' episodes"),
        ({"memmory": 5}, "unknown keyword 'memmory'"),
    ],
)
def test_a_bad_keyword_is_named(config, keywords, message):
    with pytest.raises((mempolicy.MempolicyError, TypeError), match=message):
        mempolicy.MemoryEnv(**{"config": config} | keywords)
