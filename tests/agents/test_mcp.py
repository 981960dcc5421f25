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

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert not names & {"accept", "approve", "reject", "waive", "land", "freeze"}
            opened = await call("change_new", change="round", why="--help is no option here")
            write(opened["sandbox"], FIX)
            assert (await call("prove", change="round"))["error"]["code"] == "invalid-contract"
            project.contract("round", [CLAIM])
            proven = await call("prove", change="round")
            assert (proven["state"], proven["next"]["owner"]) == ("proven", "human")
            project.cl("freeze")
            assert (await call("prove", change="round"))["error"]["code"] == "frozen"
            assert await call("status", change="round") == project.cl("status", "round").json

    asyncio.run(drive())
