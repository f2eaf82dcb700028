"""A LangGraph chat that remembers its user from one thread to the next. Start `mempolicy serve` first.

pip install "./python/client[langgraph]" "langchain[openai]"
python python/examples/langgraph_chat.py openai:MODEL "I live in Lisbon."
"""

import sys
from typing import Any

from langgraph.graph import START, StateGraph

from mempolicy_client import Client
from mempolicy_client.langgraph import MemoryNodes, MemoryState, with_memory


def build(model: Any, url: str = "http://127.0.0.1:7437") -> StateGraph:
    memory = MemoryNodes(lambda config: Client(config["configurable"]["user_id"], url))

    def answer(state: MemoryState) -> MemoryState:
        return {"messages": [model.invoke(with_memory(state))]}

    return StateGraph(MemoryState).add_sequence([memory.recall, answer, memory.observe]).add_edge(START, "recall")


if __name__ == "__main__":
    from langchain.chat_models import init_chat_model

    graph = build(init_chat_model(sys.argv[1])).compile()
    print(graph.invoke({"messages": [sys.argv[2]]}, {"configurable": {"user_id": "ana"}})["messages"][-1].text)
