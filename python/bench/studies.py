"""The tables that are read from runs of the shipped configs. Where one is cut down, its command shows how."""

import shutil
from collections.abc import Callable, Iterable

import pandas as pd
from measure import CLONE, Bench
from pages import table
from runs import Cell, Result, Run, estimate, lead, mean, number, run, scores, sources, within

import mempolicy

HOME = {"LoCoMo": "locomo", "BEAM": "beam", "LongMemEval": "longmemeval", "`drift`": "quickstart"}
CORPORA = {
    "LoCoMo": "locomo",
    "BEAM": "beam",
    "LongMemEval": "longmemeval",
    "Memora": "memora",
    "RHELM": "rhelm",
    "RealMem": "realmem",
}
PEERS = {"LoCoMo": "locomo-peers", "BEAM": "beam-peers"}
BOUNDED, UNBOUNDED = "[budget.memory=4096]", "[budget.memory=1000000]"
ONE_SEED = "--set 'seeds=[1]'"
CHANGES = {
    "`drift`": "staleness --set 'seeds=[1,2,3]' --only zep-style,neural-blind,neural",
    "BEAM": f"beam-updates {ONE_SEED} --only shortest,neural-parts,neural-linked,builtin",
    "Memora": f"memora-updates {ONE_SEED} --only salience,neural,neural-linked,builtin",
}
FIELD = f"locomo-field {ONE_SEED} --set split.folds=2"


def each(bench: Bench, commands: dict[str, str]) -> dict[str, Run]:
    return {title: run(bench, command) for title, command in commands.items()}


def common(runs: Iterable[Run]) -> list[str]:
    """Returns the policies that all the runs have."""
    first, *others = (one.results.index for one in runs)
    return [name for name in first if all(name in other for other in others)]


def best_rule(one: Run) -> str:
    """Returns that of the run's first stream."""
    return str(one.results.index[one.results.best_rule][0])


def leaderboard(command: str, columns: dict[str, Cell]) -> Callable[[Bench], str]:
    """A row for each policy of one run."""

    def make(bench: Bench) -> str:
        one = run(bench, command)
        rows = ([f"`{name}`", *(cell(one[name]) for cell in columns.values())] for name in one.results.index)
        return table(["policy", *columns], rows) + sources(one)

    return make


def conversations(bench: Bench) -> str:
    runs = each(bench, HOME)
    shutil.copyfile(runs["LoCoMo"].folder / "plots/leaderboard.svg", CLONE / "docs/plots/locomo.svg")
    names = common(runs.values())
    rows = ([f"`{name}`", *(scores(one[name]) for one in runs.values())] for name in names)
    return table(["return / success", *runs], rows) + sources(*runs.values())


def leads(bench: Bench) -> str:
    runs = each(bench, HOME)
    rules = ["the best rule", *(f"`{best_rule(one)}`: {scores(one[best_rule(one)])}" for one in runs.values())]
    names = [name for name in common(runs.values()) if runs["LoCoMo"][name].role == "learned"]
    rows = ([f"`{name}`", *(lead()(one[name]) for one in runs.values())] for name in names)
    return table(["lead in return", *runs], [rules, *rows])


def built_in(bench: Bench) -> str:
    one, rows = run(bench, "unseen"), []
    for title in ("LoCoMo", "BEAM"):
        for name in ("salience", "builtin", "builtin-semantic"):
            result = one[f"{name}@{CORPORA[title]}"]
            rows.append([title, f"`{name}`", scores(result), lead("baseline")(result)])
    return table(["corpus", "policy", "return / success", "lead over `salience`"], rows) + sources(one)


def transfer(bench: Bench) -> str:
    one, rows = run(bench, "transfer"), []
    for title, stream in CORPORA.items():
        rule, neural, plain = (one[f"{name}@{stream}"] for name in ("rule", "neural", "neural-no-words"))
        best = one.results[one.results.best_rule & (one.results.stream == stream)].iloc[0]
        figures = map(scores, (rule, best, plain, neural))
        rows.append([title, f"{rule['test.questions']:,}", *figures, lead("baseline")(neural)])
    policies = ["`rule`", "best rule on the test", "`neural-no-words`", "`neural`"]
    return table(["return / success", "questions", *policies, "its lead over `rule`"], rows) + sources(one)


def continual(bench: Bench) -> str:
    one = run(bench, "continual --set 'seeds=[1,2,3]'")
    streams, rows = list(dict.fromkeys(one.results.stream)), []
    for stage, latest in enumerate(streams, 1):
        now = one.results[one.results.stage == stage]
        for name in dict.fromkeys(now.policy[now.role == "learned"]):
            rows.append([f"`{name}`, after `{latest}`", *map(number, now[now.policy == name]["test.return"])])
    best = one.results[one.results.best_rule].groupby("stream", sort=False)["test.return"].max()
    rows.append(["the best rule at any stage", *map(number, best)])
    return table(["return", *(f"on `{stream}`" for stream in streams)], rows) + sources(one)


def peers(bench: Bench) -> str:
    runs = each(bench, PEERS)
    policies = {  # on LoCoMo and on BEAM
        "Mem0": ("mem0", "mem0"),
        "LangGraph's store": ("langgraph", "langgraph"),
        "their forgetting, with our search": ("fifo", "user-fifo"),
        "a good rule on whole turns": ("salience-whole", "shortest-whole"),
    } | {f"`{name}`": (name, name) for name in ("salience", "builtin", "builtin-semantic", "neural")}
    rows = []
    for title, names in policies.items():
        pairs = zip(runs.values(), names, strict=True)
        rows.append([title, *(scores(one[name + budget]) for one, name in pairs for budget in (BOUNDED, UNBOUNDED))])
    head = [f"{title}, {budget}" for title in runs for budget in ("4,096 tokens", "no budget")]
    return table(["return / success", *head], rows) + sources(*runs.values())


def staleness(bench: Bench) -> str:
    runs = each(bench, CHANGES)
    rows = (
        [title, f"`{name}`", scores(one[name]), estimate("stale", ".2f")(one[name])]
        for title, one in runs.items()
        for name in one.results.index
    )
    return table(["stream", "policy", "return / success", "stale rate"], rows) + sources(*runs.values())


def headline(bench: Bench) -> str:
    """Scores every run on the test episodes of `unseen` alone, so that a column has one set of questions."""
    unseen, others, columns = run(bench, "unseen"), run(bench, "transfer"), {}
    for title, config in PEERS.items():
        stream = CORPORA[title]
        home, outside = run(bench, stream), run(bench, config)
        policies = {
            "`fifo`, which keeps the newest": (home, "fifo"),
            "the tuned rule that best weighs recall against cost": (home, best_rule(home)),
            "`salience`, an untuned rule": (unseen, f"salience@{stream}"),
            "Mem0 without its LLM, keeping the newest": (outside, f"mem0{BOUNDED}"),
            "LangGraph's store, keeping the newest": (outside, f"langgraph{BOUNDED}"),
            "the built-in policy, never trained on this corpus": (unseen, f"builtin@{stream}"),
            "`neural`, trained on five other corpora": (others, f"neural@{stream}"),
            "`neural`, trained on this corpus": (home, "neural"),
        }
        asked = by_episode(unseen, f"builtin@{stream}")["score.questions"]
        columns[f"{title}, {asked.sum():,.0f} questions"] = [success(*policy, asked) for policy in policies.values()]
    terms = "\n\nEvery memory holds 4,096 tokens, and the cells of a column are on the same held-out questions."
    return table(["evidence recall", *columns], zip(policies, *columns.values(), strict=True)) + terms


def by_episode(one: Run, name: str) -> pd.DataFrame:
    """Returns a policy's sums over the questions of each episode, as means over its seeds."""
    episodes = mempolicy.read_episodes(one.folder)
    for key in episodes.filter(regex=r"^(policy$|stream$|point\.)"):
        episodes = episodes[episodes[key] == one[name][key]]
    return episodes.groupby("episode")[["score.success", "score.questions"]].mean()


def success(one: Run, name: str, asked: "pd.Series[float]") -> str:
    played = by_episode(one, name).reindex(asked.index)
    if not played["score.questions"].equals(asked):
        raise ValueError(f"`{one.command}` did not ask {name} the questions of `unseen`")
    return number(played["score.success"].sum() / asked.sum(), ".2f")


def all_right(result: Result) -> str:
    return within(result["test.extras.all right.value"], result["test.extras.all right.interval"], ".2f")


SCORES = {"return / success": scores}
TOKENS = {"tokens": mean("tokens", ",.0f")}
LEAD = {"lead over the best rule": lead()}

TABLES: dict[str, Callable[[Bench], str]] = {
    "conversations": conversations,
    "leads": leads,
    "meaning": leaderboard("locomo-embedding --baseline neural", SCORES | {"lead over `neural`": lead("baseline")}),
    "built-in": built_in,
    "transfer": transfer,
    "continual": continual,
    "peers": peers,
    "staleness": staleness,
    "methods": leaderboard(FIELD, SCORES | LEAD),
    "tasks": leaderboard("tools", SCORES | TOKENS | LEAD),
    "ablations": leaderboard("mem2evolve --baseline full", SCORES | TOKENS | {"lead over `full`": lead("baseline")}),
    "pbe": leaderboard("pbe", {"tasks with every row right": all_right}),
    "worlds": leaderboard("household", SCORES | {"steps": mean("extras.steps.value", ".1f")} | TOKENS | LEAD),
    "headline": headline,
}
