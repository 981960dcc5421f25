"""Agent hosts: their hooks, installers and the MCP server."""
