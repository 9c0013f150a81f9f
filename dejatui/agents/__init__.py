"""The front ends that agents talk to: the MCP server and the hooks."""
