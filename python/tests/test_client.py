import asyncio
import base64
import inspect
import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta, timezone
from importlib import metadata, util
from pathlib import Path

import pytest

from mempolicy import AsyncClient, Client, MempolicyError, ServerError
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


def idle_module():
    """A WASI module whose _start does nothing."""

    def section(number, *content):
        return bytes([number, len(content), *content])

    exports = section(7, 2, 6, *b"_start", 0, 0, 6, *b"memory", 2, 0)
    module = b"\0asm\1\0\0\0" + section(1, 1, 0x60, 0, 0) + section(3, 1, 0) + section(5, 1, 0, 1)
    return module + exports + section(10, 1, 2, 0, 0x0B)


def test_a_tool_is_stored_run_and_forgotten(url):
    client = Client("tools", url, token="sesame")
    client.add_tool("idle", idle_module(), description="does nothing")
    assert [(tool["name"], tool["language"]) for tool in client.tools()] == [("idle", "wasi")]
    with pytest.raises(ServerError) as failure:
        client.run_tool("idle", {"n": 1})
    assert failure.value.status == 422  # it ran, and wrote no JSON
    client.forget_tool("idle")
    assert client.tools() == []


def test_a_task_leaves_a_lesson_for_the_next(url):
    client = Client("tasks", url, token="sesame")
    examples = [{"input": "Ada Berg", "output": "aberg"}, {"input": "Hiro Sato", "output": "hsato"}]
    assert client.begin_task("Make a login.", examples=examples, id="a/1")["task_id"] == "a/1"
    idle = {"description": "does nothing", "language": "wasi", "code": base64.b64encode(idle_module()).decode()}
    assert not client.try_tool("a/1", idle, "Rosa Novak")["passed"]
    client.finish_task("a/1", True, lesson="Logins are in lower case.", approach=["initial"], tokens=50)
    assert texts(client.begin_task("Make a login.", examples=examples)["lessons"]) == ["Logins are in lower case."]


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


def texts(items):
    return [item["text"] for item in items]


def test_standing_facts_filters_expiry_and_local_time(url):
    cy = Client("cy", url, token="sesame")
    tokyo = datetime(2024, 3, 10, 7, 30, tzinfo=timezone(timedelta(hours=9)))
    cy.observe("I cannot eat gluten.", always=True, time=tokyo)
    cy.observe_all(
        {"text": f"The {name} launch is in May.", "id": name, "metadata": {"project": name}, "time": date(2024, 4, day)}
        for day, name in [(1, "atlas"), (9, "borealis")]
    )
    assert cy.recall("a recipe")["context"] == "[2024-03-10 07:30 +09:00] I cannot eat gluten.\n"
    for narrow in [{"metadata": {"project": "atlas"}}, {"from": date(2024, 4, 1), "until": date(2024, 4, 2)}]:
        assert texts(cy.recall("launch", filter=narrow)["entries"])[1:] == ["The atlas launch is in May."]
    assert cy.recall("launch", max_tokens=1)["reason"] == "cut"
    cy.observe("The door code is 4.", id="door", expires=datetime.now(UTC) + timedelta(days=1))
    assert "expires" not in cy.update("door", expires="never", always=True)["entries"][0]
    assert "door code" in cy.recall("a recipe")["context"]
    cy.update("door", expires=datetime.now(UTC) - timedelta(seconds=1))
    assert "door code" not in cy.recall("door code")["context"]
    assert [message["id"] for message in cy.latest(2)] == ["borealis", "door"]


def test_a_correction_and_a_replacement_are_named_and_undone(url):
    di = Client("di", url, token="sesame")
    di.observe("I live in Hul.", id="home")
    assert texts(di.update("home", text="I live in Hull.")["entries"]) == ["I live in Hull."]
    assert texts(di.observe("I moved to York.", replaces="home")["removed"]) == ["I live in Hull."]
    assert texts(di.get("home")["history"]) == ["I live in Hul.", "I live in Hull."]
    assert texts(di.restore("home")["removed"]) == ["I moved to York."]
    assert texts(di.entries()) == ["I live in Hull."]


def test_scopes_are_listed_shared_and_copied(url):
    ed, team, copy = (Client(f"org/{name}", url, token="sesame") for name in ("ed", "team", "copy"))
    ed.observe("My deploys need review.", metadata={"n": 1}, always=True)
    team.observe("Deploys are on Tuesdays.")
    assert [entry["scope"] for entry in ed.recall("deploys", scopes=["org/team"])["entries"]] == ["org/ed", "org/team"]
    copy.import_scope(json.loads(json.dumps(ed.export())))
    assert [(e["text"], e["metadata"], e["always"]) for e in copy.entries()] == [
        ("My deploys need review.", {"n": 1}, True)
    ]
    assert [scope["name"] for scope in ed.scopes("org/")] == ["org/copy", "org/ed", "org/team"]


def test_odd_input_is_sent_or_named(url):
    client = Client("odd", url, token="sesame")
    client.observe("\u732b" * 200_000 + "\ud83d")  # in ASCII escapes, this would pass the limit on a request
    assert client.latest(1)[0]["text"].endswith("\u732b\ufffd")
    with pytest.raises(ServerError, match="too large"):
        client.observe("a" * 20_000_000)
    with pytest.raises(TypeError, match="a set cannot be sent"):
        client.observe("Tea.", metadata={"tags": {"a"}})


def test_the_async_client_has_every_method_and_does_not_block(url):
    for name, method in inspect.getmembers(Client, inspect.isfunction):
        if not name.startswith("_"):
            assert inspect.iscoroutinefunction(getattr(AsyncClient, name))
            assert inspect.signature(getattr(AsyncClient, name)) == inspect.signature(method)

    async def converse(silent):
        stuck = asyncio.create_task(AsyncClient("a", f"http://127.0.0.1:{silent.getsockname()[1]}").entries())
        client = AsyncClient("async", url, token="sesame")
        await asyncio.gather(*(client.observe(f"Note {n}.") for n in range(20)))
        assert len(await client.entries()) == 20 and not stuck.done()
        silent.close()
        with pytest.raises(MempolicyError, match="did not answer"):
            await stuck

    with socket.create_server(("127.0.0.1", 0)) as silent:
        asyncio.run(converse(silent))


def test_the_light_install_needs_only_the_standard_library(url, tmp_path):
    if not (installed := util.find_spec("mempolicy_client")):
        pytest.skip("it needs: pip install ./python/client")
    assert [need for need in metadata.requires("mempolicy-client") if "extra ==" not in need] == []
    shutil.copytree(Path(installed.origin).parent, tmp_path / "mempolicy_client")
    script = f"""
import asyncio, mempolicy_client as light
light.Client("light", {url!r}, token="sesame").observe("I keep bees.")
print(asyncio.run(light.AsyncClient("light", {url!r}, token="sesame").recall("bees"))["context"])
"""
    without_packages = [sys.executable, "-E", "-S", "-c", script]
    assert "I keep bees." in subprocess.check_output(without_packages, cwd=tmp_path, text=True)
