"""Python classes as contestants, through the real program."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

import mempolicy
from mempolicy._bridge import find_binary

FACTS = {
    "What animal shares my home?": "Our terrier Biscuit chewed up another slipper.",
    "Which instrument do I play?": "I practise the cello every evening.",
    "How do I commute?": "I take the tram to the office.",
}

KEEPER = """
class Keeper:
    def __init__(self):
        self.kept = []

    def add(self, text):
        self.kept.append(text)

    def search(self, query):
        return self.kept

    def entries(self):
        return self.kept
"""


@pytest.fixture
def evaluate(tmp_path):
    """Plays two episodes of three facts, and then a question on each."""
    lines = []
    for episode in "ab":
        for id, fact in enumerate(FACTS.values()):
            lines.append({"episode": episode, "id": id, "text": fact, "time": "2024-03-01T09:30:00Z"})
        lines += [{"episode": episode, "question": question, "evidence": [id]} for id, question in enumerate(FACTS)]
    (tmp_path / "facts.jsonl").write_text("\n".join(map(json.dumps, lines)))

    def evaluate(source, *flags, name="mine.py:Keeper"):
        (tmp_path / "mine.py").write_text(source)
        command = [find_binary(), "eval", name, "--stream", "jsonl:facts.jsonl", "--out", "out", *flags]
        environment = os.environ | {"MEMPOLICY_PYTHON": sys.executable, "MEM0_DIR": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return evaluate


def row(done, tmp_path):
    assert done.returncode == 0, done.stderr
    return mempolicy.read_results(tmp_path / "out").iloc[0]


@pytest.mark.parametrize("name", ["mine.py:Keeper", "mine:Keeper"])
def test_a_message_word_for_word_is_its_own_source(evaluate, tmp_path, name):
    result = row(evaluate(KEEPER, name=name), tmp_path)
    assert (result["role"], result["test.success"]) == ("contestant", 1)


def test_a_class_gets_what_it_names_and_may_print_spend_and_await(evaluate, tmp_path):
    source = """
class Keeper:
    def __init__(self, memory, context, seed, count_tokens, share, size):
        assert (memory, context, seed, count_tokens("one two three")) == (4096, 1024, 1, 3)
        assert (repr(share), repr(size)) == ("1.0", "2")
        self.kept, self.spent = [], 0

    async def add(self, id, text, time, role, session):
        assert (time.isoformat(), role) == ("2024-03-01T09:30:00+00:00", "user")
        print("heard")
        self.kept.append({"text": text.upper(), "sources": {id}})
        self.spent += 10

    def search(self, question, max_tokens):
        assert max_tokens == 1024
        yield self.kept[0]

    def close(self):
        print("closed", len(self.kept))
"""
    done = evaluate(source, "--set", "policy.share=1.0", "--set", "policy.size=2")
    result = row(done, tmp_path)
    assert (result["role"], result["test.spent.write"]) == ("reference", 10)
    assert result["test.success"] == pytest.approx(1 / 3)
    assert (done.stderr.count("heard"), done.stderr.count("closed 3")) == (6, 2)


def test_recall_that_cannot_be_measured_is_missing_and_not_zero(evaluate, tmp_path):
    result = row(evaluate(KEEPER.replace("append(text)", "append('Said: ' + text)")), tmp_path)
    assert result[["test.success", "test.return"]].isna().all()
    assert mempolicy.read_episodes(tmp_path / "out")["score.success"].isna().all()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return self.kept", "return 1 / 0", 'mine.py", line 10, in search'),
        ("return self.kept", "import os; os._exit(3)", "ended (exit status 3)"),
        ("return self.kept", "while True: pass", "no answer in 3 s"),
        ("return self.kept", "return None", "search gave None"),
        ("return self.kept", "return [(0.5, 'a')]", "search gave the entry (0.5, 'a')"),
        ("return self.kept", "return [{'text': 'a', 'sources': [0]}]", "a list of ids"),
        ("class Keeper:", "class Keeper:\n    def spent(self): return 0", "spent is <bound method"),
        ("def add", "def put", "no method called add"),
        ("class Keeper:", "class Other:", "no class called Keeper"),
        ("class Keeper:", "class Keeper", "SyntaxError"),
        ("class Keeper:", "import absent\nclass Keeper:", "MEMPOLICY_PYTHON"),
        ("__init__(self)", "__init__(self, depth)", "'depth'"),
    ],
)
def test_a_broken_class_fails_clearly_and_the_mended_one_resumes(evaluate, tmp_path, old, new, words):
    done = evaluate(KEEPER.replace(old, new, 1), "--set", "policy.timeout=3")
    assert done.returncode != 0
    assert words in done.stderr
    assert "the same command resumes" in done.stderr
    assert not (tmp_path / "out" / "results.json").exists()
    assert row(evaluate(KEEPER), tmp_path)["test.success"] == 1


needs_peers = pytest.mark.skipif(
    not all(map(find_spec, ["bm25s", "fastembed", "langgraph", "mem0"])), reason="the extra `peers` is not installed"
)


@needs_peers
@pytest.mark.parametrize("peer", ["Mem0", "LangGraph"])
def test_a_peer_finds_paraphrases_and_keeps_to_the_budget(evaluate, tmp_path, peer):
    flags = "--set", "policy.hits=1", "--set", "policy.timeout=600", "--memory", "20"
    result = row(evaluate("", *flags, name=f"mempolicy.peers:{peer}"), tmp_path)
    # No question shares a content word with its fact, and 20 tokens hold only the last two facts.
    assert (result["role"], result["test.success"]) == ("contestant", pytest.approx(2 / 3))


@needs_peers
def test_mem0_searches_by_keyword_too_with_telemetry_off(tmp_path):
    script = """
from mempolicy.peers import Mem0
peer = Mem0(100, len)
peer.add("The invoices are filed.", "a", "user")
from mem0.memory import telemetry
search = peer._mem0.vector_store.keyword_search
print(len(search("invoice")), len(search("the")), telemetry.MEM0_TELEMETRY)
"""
    environment = os.environ | {"MEM0_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["1", "0", "False"], done.stderr


@needs_peers
def test_kept_vectors_are_the_models_own_and_spare_it(tmp_path):
    script = """
from mempolicy.peers import _MINILM, _encoder
encoder = _encoder(_MINILM)
own = next(encoder._model.embed("A tram.")).tolist()
first = encoder.embed(["A tram.", "A cello."])
encoder._model = None
print(own == first[0].tolist() == encoder.embed("A tram.")[0].tolist() != encoder.embed("A cello.")[0].tolist())
"""
    environment = os.environ | {"MEMPOLICY_PEER_VECTORS": str(tmp_path / "vectors")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["True"], done.stderr
