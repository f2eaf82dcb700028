"""The examples and the adapters, against the real packages, a real server and scripted models."""

import asyncio
import json
import runpy
import sys
from importlib import import_module
from pathlib import Path

import pytest
from test_client import serving

from mempolicy import AsyncClient, Client
from mempolicy._bridge import find_binary

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("serve")) as url:
        yield url


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("MEMPOLICY_TOKEN", "sesame")


def example(name, adapter, monkeypatch):
    """Runs an example on the sources under test, whichever light client is installed."""
    monkeypatch.setitem(sys.modules, "mempolicy_client", import_module("mempolicy.client"))
    monkeypatch.setitem(sys.modules, f"mempolicy_client.{adapter}", import_module(f"mempolicy.client.{adapter}"))
    return runpy.run_path(str(EXAMPLES / name))


def said(client):
    return [(message["role"], message["text"]) for message in client.export()["transcript"]]


def test_langgraph_remembers_across_threads_and_keeps_users_apart(url, monkeypatch):
    pytest.importorskip("langgraph")
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.runnables import RunnableLambda
    from langgraph.checkpoint.memory import InMemorySaver

    prompts = []
    model = RunnableLambda(lambda messages: prompts.append([m.text for m in messages]) or messages)
    model |= GenericFakeChatModel(messages=iter(["Noted.", "In Lisbon.", "No idea.", "A cat.", "Noted again."]))
    graph = example("langgraph_chat.py", "langgraph", monkeypatch)["build"](model, url).compile(InMemorySaver())

    def config(user, thread):
        return {"configurable": {"user_id": user, "thread_id": thread}}

    graph.invoke({"messages": ["I live in Lisbon."]}, config("graph-ana", 1))
    state = asyncio.run(graph.ainvoke({"messages": ["Where do I live?"]}, config("graph-ana", 2)))
    graph.invoke({"messages": ["Where do I live?"]}, config("graph-bo", 3))
    picture = {"role": "user", "content": [{"type": "image", "base64": "AAAA", "mime_type": "image/png"}]}
    graph.invoke({"messages": [picture]}, config("graph-ana", 2))
    assert prompts[0] == ["I live in Lisbon."]
    assert prompts[1][0].endswith("] I live in Lisbon.\n") and prompts[1][1:] == ["Where do I live?"]
    assert prompts[2:] == [["Where do I live?"], ["Where do I live?", "In Lisbon.", ""]]
    assert [m.text for m in state["messages"]] == ["Where do I live?", "In Lisbon."]

    ana = Client("graph-ana", url)
    ana.feedback(state["recalled"]["recall_id"], success=True)
    before_answer = next(s for s in graph.get_state_history(config("graph-ana", 1)) if s.next == ("answer",))
    graph.invoke(None, {"configurable": before_answer.config["configurable"] | {"user_id": "graph-ana"}})
    assert len(prompts) == 5 and said(ana) == [("user", "I live in Lisbon."), ("user", "Where do I live?")]


def test_langgraph_observes_the_latest_turn_in_the_roles_asked_for(url):
    pytest.importorskip("langgraph")
    from langgraph.graph import START, StateGraph

    from mempolicy.client.langgraph import MemoryNodes, MemoryState

    client = Client("graph-roles", url)
    nodes = MemoryNodes(lambda _: client, roles=["user", "assistant"])
    turn = [("user", "Hello."), ("user", "Book a table."), ("assistant", "Booked for eight.")]
    graph = StateGraph(MemoryState).add_node(nodes.observe).add_edge(START, "observe").compile()
    graph.invoke({"messages": [("user", "Earlier."), ("assistant", "Yes."), *turn, ("system", "Be brief.")]})
    assert said(client) == turn
    with pytest.raises(ValueError, match="human"):
        MemoryNodes(lambda _: client, roles=["human"])


def test_an_openai_agent_remembers_across_runs_and_through_a_tool_call(url, monkeypatch):
    agents = pytest.importorskip("agents")
    from agents.testing import ScriptedModel, assistant_message, function_call

    @agents.function_tool
    def weather(city: str) -> str:
        return "sunny"

    ask = function_call("weather", {"city": "Lisbon"}, call_id="1")
    model = ScriptedModel([[assistant_message("Noted.")], [ask], [assistant_message("It is sunny.")]])
    agent, memory = agents.Agent(name="a", model=model, tools=[weather]), AsyncClient("agents-ana", url)
    reply = example("openai_agents_chat.py", "openai_agents", monkeypatch)["reply"]
    texts = ["I live in Lisbon.", "How is the weather where I live?"]
    assert [asyncio.run(reply(agent, memory, text)) for text in texts] == ["Noted.", "It is sunny."]
    assert [json.dumps(call.input).count("] I live in Lisbon.") for call in model.calls] == [0, 1, 1]
    assert model.calls[2].input[1]["content"] == texts[1]
    assert said(Client("agents-ana", url)) == [("user", text) for text in texts]


def test_an_openai_run_keeps_its_session_and_filter_and_stores_nothing_if_it_fails(url):
    agents = pytest.importorskip("agents")
    from agents.testing import ScriptedModel, assistant_message

    from mempolicy.client.openai_agents import remembering

    model = ScriptedModel([[assistant_message("Bees.")], RuntimeError("the model is down")])
    agent, memory = agents.Agent(name="a", model=model), AsyncClient("agents-bo", url)
    session = agents.SQLiteSession("s")
    own = agents.RunConfig(call_model_input_filter=lambda call: agents.run.ModelInputData(call.model_data.input, "Hi."))

    async def stream(text):
        items = [{"role": "user", "content": [{"type": "input_text", "text": text}]}]
        async with remembering(memory, items, own) as turn:
            run = agents.Runner.run_streamed(agent, items, session=session, run_config=turn.run_config)
            async for _ in run.stream_events():
                pass
        return turn

    async def converse():
        await memory.observe("I keep bees.")
        assert (await stream("What do I keep?")).observed[0]["stored"]
        assert len(await session.get_items()) == 2
        with pytest.raises(RuntimeError, match="is down"):
            await stream("I keep goats.")

    asyncio.run(converse())
    session.close()
    assert model.calls[0].system_instructions == "Hi." and "] I keep bees." in model.calls[0].input[0]["content"]
    assert said(Client("agents-bo", url)) == [("user", "I keep bees."), ("user", "What do I keep?")]


@pytest.mark.parametrize("tools", ["all", "chat"])
def test_openais_own_conversion_makes_every_mcp_tool_strict(tools, tmp_path):
    pytest.importorskip("agents")
    from agents.mcp import MCPServerStdio, MCPUtil

    async def convert():
        command = {"command": find_binary(), "args": ["mcp", "--db", str(tmp_path / "m.db"), "--tools", tools]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
            converted = [MCPUtil.to_function_tool(tool, server, True) for tool in await server.list_tools()]
            # In strict mode, a model sends null for each input that it leaves out.
            nulls = dict.fromkeys(next(t for t in converted if t.name == "observe").params_json_schema["required"])
            return converted, await server.call_tool("observe", nulls | {"text": "I keep bees."})

    converted, result = asyncio.run(convert())
    assert [tool.name for tool in converted if not tool.strict_json_schema] == []
    assert not result.is_error, result.content
