import json

import numpy as np
import pandas as pd
import pytest

import mempolicy


def fifo(trial):
    """Writes everything, forgets the first on offer, and takes hits in order."""
    return lambda seen: int(trial.kinds[seen["kind"]] == "recall")


def linear(run, trial):
    """Plays the run's own linucb file from the observations alone."""
    model = json.loads((run / f"policies/linucb.fold{trial.fold}.seed{trial.seed}.json").read_text())["policy"]["model"]

    def policy(seen):
        kind, offered = trial.kinds[seen["kind"]], seen["mask"].sum()
        scorer, (layer,) = model[kind], model[kind]["layers"]
        rows = seen["features"][:offered, [trial.feature_names[kind].index(name) for name in scorer["features"]]]
        rows = rows.clip(scorer["least"], scorer["most"])
        weights = np.reshape(layer["weights"], (-1, len(layer["bias"])))
        outputs = (rows - scorer["mean"]) * scorer["scale"] @ weights + layer["bias"]
        taken = [scorer["actions"].index(trial.action_names[action]) for action in seen["actions"][:offered]]
        if scorer.get("per_token"):
            outputs += seen["features"][:offered, [trial.feature_names[kind].index("room.freed")]]
        return outputs[range(offered), taken].argmax()

    return policy


def lines_of(path, policy):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    return [line | {"policy": None} for line in lines if line["policy"] == policy]


def test_python_copies_of_go_policies_get_their_scores_in_one_report(run, tmp_path, mempolicy_command):
    before, out = (run / "results.json").read_bytes(), tmp_path / "joint"
    mempolicy.score(fifo, run=run, name="<my fifo>", role="rule", out=out)
    results = mempolicy.score(lambda trial: linear(run, trial), run=out, name="my-linucb", out=out)

    assert list(results.index) == ["fifo", "linucb", "<my fifo>", "my-linucb"]
    assert results["test.return"]["fifo"] not in (0, results["test.return"]["linucb"])
    for name in ("episodes.jsonl", "contexts.jsonl"):
        assert lines_of(out / name, "<my fifo>") == lines_of(run / name, "fifo")
        assert lines_of(out / name, "my-linucb") == lines_of(run / name, "linucb")
    assert results["versus_best_rule.against"]["my-linucb"] == "fifo"
    assert "&lt;my fifo&gt;" in (out / "report.html").read_text()
    assert "linucb" in mempolicy_command("compare", run, out)
    assert (run / "results.json").read_bytes() == before


def test_each_fold_trains_on_other_episodes_than_it_tests(tmp_path, mempolicy_command):
    with (tmp_path / "pets.jsonl").open("w") as file:
        for n in range(6):
            print(json.dumps({"episode": n, "id": 1, "text": f"My pet is number {n}."}), file=file)
            print(json.dumps({"episode": n, "question": "Which is my pet?", "evidence": [1]}), file=file)
    stream = 'stream = {kind = "jsonl", path = "pets.jsonl"}'
    (tmp_path / "c.toml").write_text(f'seeds = [1]\n{stream}\nsplit.folds = 3\n[[policy]]\nname = "none"')
    mempolicy_command("run", tmp_path / "c.toml", "--out", tmp_path / "run")
    given, shown = {}, {}

    def fit(trial):
        with trial.env() as train, trial.env("validation") as validation:
            given[trial.fold] = set(train.episodes + validation.episodes)
        with pytest.raises(ValueError, match="does not give its test"):
            trial.env("test")

        def policy(seen):
            shown.setdefault(trial.fold, set()).update(filter(str.isdigit, trial.texts()[0]))
            return fifo(trial)(seen)

        return policy

    results = mempolicy.score(fit, run=tmp_path / "run", name="mine", out=tmp_path / "out")
    assert shown == {0: {"0", "1"}, 1: {"2", "3"}, 2: {"4", "5"}}
    assert given == {fold: set("012345") - tested for fold, tested in shown.items()}
    assert results["test.success"].to_dict() == {"none": 0, "mine": 1}

    (tmp_path / "pets.jsonl").write_text((tmp_path / "pets.jsonl").read_text().replace("pet", "cat"))
    with pytest.raises(mempolicy.MempolicyError, match="no longer those"):
        mempolicy.score(fit, run=tmp_path / "run", name="mine", out=tmp_path / "out")


def test_what_would_be_refused_is_refused_before_training(run, tmp_path):
    for keywords, message in [
        ({"name": "fifo"}, "choose another name"),
        ({"name": " "}, "use one line"),
        ({"role": "lerned"}, 'did you mean "learned"'),
        ({"out": run}, "give out a new folder"),
        ({"out": run / "results.json"}, "cannot write"),
        ({"run": tmp_path}, "no finished run"),
    ]:
        with pytest.raises(mempolicy.MempolicyError, match=message):
            mempolicy.score(pytest.fail, **{"run": run, "name": "mine", "out": tmp_path / "out"} | keywords)


def test_an_empty_slot_is_an_error_in_a_test(run, tmp_path):
    with pytest.raises(mempolicy.MempolicyError, match="the choice is 30"):
        mempolicy.score(lambda trial: lambda seen: 30, run=run, name="mine", out=tmp_path)
    assert not (tmp_path / "results.json").exists()


def test_the_tables_agree_with_each_other(run):
    results, episodes = mempolicy.read_results(run), mempolicy.read_episodes(run)
    sums = episodes.groupby("policy")[["score.reward", "score.questions"]].sum()
    assert len(episodes) == 2 * 2 * 3
    assert list(sums["score.reward"] / sums["score.questions"]) == pytest.approx(list(results["test.return"]))
    assert list(results.index[results["best_rule"]]) == ["fifo"]
    assert mempolicy.read_curves(run).groupby("seed")["episodes"].max().to_dict() == {3: 6, 4: 6}


def test_a_swept_key_is_a_column(config, tmp_path, mempolicy_command):
    mempolicy_command("run", config, "--only", "fifo", "--set", "sweep.budget.memory=[64,128]", "--out", tmp_path)
    assert list(mempolicy.read_results(tmp_path)["point.budget.memory"]) == ["64", "128"]
    assert mempolicy.read_curves(tmp_path).empty


def test_files_saved_on_windows_read_the_same_and_damaged_ones_say_so(run, tmp_path):
    for name, read in [("results.json", mempolicy.read_results), ("episodes.jsonl", mempolicy.read_episodes)]:
        with pytest.raises(mempolicy.MempolicyError, match="finished run"):
            read(tmp_path)
        text = (run / name).read_text()
        (tmp_path / name).write_text(text + "\n", encoding="utf-8-sig", newline="\r\n")
        pd.testing.assert_frame_equal(read(tmp_path), read(run))
        (tmp_path / name).write_text(text[:-20])
        with pytest.raises(mempolicy.MempolicyError, match="not valid JSON"):
            read(tmp_path)
