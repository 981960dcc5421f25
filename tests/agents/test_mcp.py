"""The MCP server, driven by the SDK's own client."""

import asyncio
import json
import os

from support import CL, CLAIM, FIX, write


def test_a_client_drives_a_change_to_proven_and_no_further(project):
    from mcp import Client, StdioServerParameters  # at the top, every worker would pay for it

    async def drive():
        server = StdioServerParameters(command=CL[0], args=[*CL[1:], "mcp"], cwd=project.root, env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert json.loads(result.content[0].text) == result.structured_content
                assert result.is_error is not result.structured_content["ok"]
                return result.structured_content

            tools = (await client.list_tools()).tools
            a_persons = {"accept", "approve", "reject", "waive", "land", "freeze", "answer", "comment_add", "run"}
            assert not {tool.name for tool in tools} & a_persons
            assert {tool.annotations.open_world_hint for tool in tools} == {False}
            opened = await call("change_new", change="round", why="--help is no option here")
            write(opened["sandbox"], FIX)
            assert (await call("prove", change="round"))["error"]["code"] == "invalid-contract"
            project.contract("round", [CLAIM])
            proven = await call("prove", change="round")
            assert (proven["state"], proven["next"]["owner"]) == ("proven", "human")
            project.cl("comment", "add", "round", "src/prices.py:2", "Why two?", "--yes")
            [comment] = (await call("comment_list", change="round"))["comments"]
            replied = await call("comment_reply", change="round", comment=comment["id"], text="--cents")
            assert replied["state"] == "proven"
            asked = await call("ask", change="round", question="Half up?", options=["Yes", "--no"])
            assert (asked["next"]["owner"], asked["questions"][0]["options"]) == ("human", ["Yes", "--no"])
            project.cl("freeze")
            assert (await call("prove", change="round"))["error"]["code"] == "frozen"
            assert await call("status", change="round") == project.cl("status", "round").json

    asyncio.run(drive())
