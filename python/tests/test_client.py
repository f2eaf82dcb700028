import re
import subprocess
from contextlib import contextmanager
from datetime import datetime

import pytest

from mempolicy import Client, MempolicyError, ServerError
from mempolicy._bridge import find_binary


@contextmanager
def serving(folder, policy="fifo"):
    (folder / "token").write_text("sesame")
    command = [find_binary(), "serve", "--db", folder / "m.db", "--addr", "127.0.0.1:0", "--policy", policy]
    with subprocess.Popen([*command, "--token-file", folder / "token"], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("serve")) as url:
        yield url


def test_a_memory_from_first_message_to_erasure(url):
    ana = Client("ana", url, token="sesame")
    assert ana.observe("I live in Lisbon.", id="home", time=datetime(2024, 3, 15))["stored"]
    ana.observe("My violin is old.", id="violin")
    recalled = ana.recall("Where do I live?", max_tokens=100)
    assert "Lisbon" in recalled["context"] and recalled["entries"][0]["time"].startswith("2024-03-15")
    ana.feedback(recalled["recall_id"], success=False, used=["home"])
    assert ana.export()["recalls"][0]["success"] == 0
    ana.pin("home")
    assert [entry["id"] for entry in ana.entries() if entry.get("pinned")] == ["home"]
    assert [message["id"] for message in ana.search("violin & bow")] == ["violin"]
    ana.forget("violin")
    assert [entry["id"] for entry in ana.entries()] == ["home"]
    ana.forget_scope()
    assert ana.entries() == []


@pytest.mark.parametrize("name", ["a/b?c#d", "../x", "José 100%"])
def test_a_name_stays_one_name(url, name):
    client = Client(name, url, token="sesame")
    client.observe("Tea at four.", id=name)
    assert client.export()["scope"] == name
    with pytest.raises(ServerError):
        client.forget("..")  # as a path, this would name the whole scope
    client.forget(name)
    assert client.entries() == []


def test_a_tool_is_stored_run_and_forgotten(url):
    def section(number, *content):
        return bytes([number, len(content), *content])

    # A WASI module whose _start does nothing.
    exports = section(7, 2, 6, *b"_start", 0, 0, 6, *b"memory", 2, 0)
    module = b"\0asm\1\0\0\0" + section(1, 1, 0x60, 0, 0) + section(3, 1, 0) + section(5, 1, 0, 1)
    client = Client("tools", url, token="sesame")
    client.add_tool("idle", module + exports + section(10, 1, 2, 0, 0x0B), description="does nothing")
    assert [(tool["name"], tool["language"]) for tool in client.tools()] == [("idle", "wasi")]
    with pytest.raises(ServerError) as failure:
        client.run_tool("idle", {"n": 1})
    assert failure.value.status == 422  # it ran, and wrote no JSON
    client.forget_tool("idle")
    assert client.tools() == []


def test_a_refusal_carries_the_servers_words(url, monkeypatch):
    with pytest.raises(ServerError, match=r"token is missing or wrong.*401"):
        Client("ana", url, token="").entries()
    monkeypatch.setenv("MEMPOLICY_TOKEN", "sesame")
    with pytest.raises(ServerError, match=r"text is blank.*400"):
        Client("ana", url).observe(" ")


def test_a_stopped_server_is_named(tmp_path):
    with serving(tmp_path) as url:
        client = Client("ana", url)
    with pytest.raises(MempolicyError, match="did not answer"):
        client.entries()
