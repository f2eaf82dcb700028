"""An agent of the OpenAI Agents SDK that remembers its user from one run to the next. Start `mempolicy serve` first.

pip install "./python/client[openai-agents]"
python python/examples/openai_agents_chat.py "I live in Lisbon."
"""

import asyncio
import sys

from agents import Agent, RunConfig, Runner

from mempolicy_client import AsyncClient
from mempolicy_client.openai_agents import remembering


async def reply(agent: Agent, memory: AsyncClient, text: str) -> str:
    # A trace would be a copy of what was recalled, which erasing cannot reach.
    async with remembering(memory, text, RunConfig(tracing_disabled=True)) as turn:
        result = await Runner.run(agent, text, run_config=turn.run_config)
    return str(result.final_output)


if __name__ == "__main__":
    print(asyncio.run(reply(Agent(name="Assistant"), AsyncClient("ana"), sys.argv[1])))
