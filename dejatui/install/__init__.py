"""Wiring dejatui into agents: their MCP entries, hooks and guidance."""
