"""Whether evidence recall ranks policies as a small model's answers do."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import CLONE, Bench, spend
from pages import table
from runs import number, run, sources, within

MODEL = "google/flan-t5-small"
CONTEXTS = "answers --set reward.sample=15"
SCORE = "locomo-f1"


@contextmanager
def served(model: str, log: Path) -> Iterator[str]:
    """Serves the model on a free port, and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    command = [sys.executable, str(CLONE / "scripts/cpu_models.py"), model, "--port", str(port)]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex((host, port)) == 0:
                        break
                time.sleep(1)
            else:
                raise SystemExit(f"{' '.join(command)} stopped before it served the model; see {log}")
            yield f"http://{host}:{port}/v1"
        finally:
            server.terminate()


def readers(bench: Bench) -> str:
    contexts = run(bench, CONTEXTS)
    settings = [f"--set=llm.{key}" for key in (f"model={Path(MODEL).name}", "max_tokens=32", "concurrency=16")]

    def answer(folder: Path) -> str:
        with served(MODEL, folder / "server.log") as url:
            command = ["answer", str(contexts.folder), "--scores", SCORE, "--out", str(folder / "answers"), *settings]
            spend(bench.program, *command, OPENAI_BASE_URL=url, OPENAI_API_KEY="unused")
        return (folder / "answers/scores.json").read_text(encoding="utf-8")

    (group,) = json.loads(bench.once(["reader", MODEL, CONTEXTS, SCORE, *settings], answer)[0])["groups"]
    rows = []
    for policy in group["policies"]:
        f1 = policy["scores"][SCORE]
        rows.append([f"`{policy['name']}`", number(policy["success"]["value"]), within(f1["value"], f1["interval"])])
    rho = group["scores"][0]["agreement_with_success"]["spearman"]
    rows.append(["rank correlation of the two", "", within(rho["value"], rho["interval"], ".2f")])
    return table(["policy", "evidence recall", "the reader's F1"], rows) + sources(contexts)
