"""`observe` and `recall` over HTTP with the encoder, beside Mem0 in this process with the same model and no LLM.

The two take turns at each message of a LoCoMo conversation, and then at each question. Each has one thread at work, and
encodes every text afresh. The server flushes each message to the disk, while Mem0 keeps everything in RAM.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from measure import Bench, Row, note

from mempolicy.client import Client
from mempolicy.peers import Mem0

# The policy's memory budget, at about four characters to a token.
CHARACTERS = 4 * 8192
TARGETS = {"observe": 1, "recall": 3}


class Peer(Mem0):
    """Puts off the deletions that hold Mem0 to the budget, so that it is not charged for them."""

    def __init__(self) -> None:
        super().__init__(CHARACTERS, len)
        self.doomed: list[str] = []

    def _delete(self, key: str) -> None:
        self.doomed.append(key)

    def make_room(self) -> None:
        while self.doomed:
            super()._delete(self.doomed.pop())


class Stopwatch:
    """Adds up the seconds of some calls: on the clock, and of this process's CPU."""

    calls, clock, cpu = 0, 0.0, 0.0

    def __enter__(self) -> None:
        self._start = time.perf_counter(), time.process_time()

    def __exit__(self, *error: object) -> None:
        self.calls += 1
        self.clock += time.perf_counter() - self._start[0]
        self.cpu += time.process_time() - self._start[1]


@contextmanager
def serving(bench: Bench) -> Iterator[str]:
    """Yields the address of a new server."""
    database = Path(tempfile.mkdtemp(dir=bench.scratch)) / "memory.db"
    command = [str(bench.program), "serve", "--policy=builtin-semantic", "--addr=127.0.0.1:0", f"--db={database}"]
    environment = os.environ | {"GOMAXPROCS": "1", "MEMPOLICY_TOKEN": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if address := re.search(r"http://127\.0\.0\.1:\d+", line):
                    yield address[0]
                    return
                note(line.rstrip())
            raise SystemExit("the server did not start")
        finally:
            server.terminate()


@contextmanager
def charging_server(url: str, watch: Stopwatch) -> Iterator[None]:
    """Adds all the CPU time that the server spends meanwhile."""

    def seconds() -> float:
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request("GET", "/metrics")
            metrics = connection.getresponse().read().decode()
        return float(re.findall(r"^process_cpu_seconds_total (.+)$", metrics, re.MULTILINE)[0])

    start = seconds()
    yield
    watch.cpu += seconds() - start


def conversations(bench: Bench) -> list[list[dict[str, Any]]]:
    command = [str(bench.program), "data", "export", "locomo", f"--episodes=0-{min(bench.repeats, 10) - 1}"]
    events = defaultdict(list)
    for event in map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()):
        events[event["episode"]].append(event)
    return list(events.values())


def measure(bench: Bench) -> Iterator[Row]:
    os.environ.pop("MEMPOLICY_PEER_VECTORS", None)
    ours, theirs = ({call: Stopwatch() for call in TARGETS} for _ in range(2))
    with serving(bench) as url:
        for events in conversations(bench):
            client, peer, found = Client(events[0]["episode"], url), Peer(), [0, 0]
            with charging_server(url, ours["observe"]):
                for m in (e for e in events if "text" in e):
                    with ours["observe"]:
                        client.observe(m["text"], role=m["role"], time=m["time"], id=m["id"], session=m["session"])
                    with theirs["observe"]:
                        peer.add(m["text"], m["id"], m["role"])
                    peer.make_room()
            with charging_server(url, ours["recall"]):
                for question in (e["question"] for e in events if "question" in e):
                    with ours["recall"]:
                        found[0] += len(client.recall(question)["entries"])
                    with theirs["recall"]:
                        found[1] += len(peer.search(question))
            note(f"{events[0]['episode']}: mempolicy recalled {found[0]:,} entries, and Mem0 {found[1]:,}")
            peer.close()
    for call, target in TARGETS.items():
        for kind, words in ("cpu", "of CPU time, client and server"), ("clock", "on the clock"):
            first, second = (1000 * getattr(side[call], kind) / side[call].calls for side in (ours, theirs))
            yield Row(f"`{call}`, ms {words}", f"{first:.1f}", f"Mem0: {second:.1f}", second / first, at_least=target)
