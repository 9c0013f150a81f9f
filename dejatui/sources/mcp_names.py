"""Names a call of an MCP tool `mcp__<server>__<tool>`, where an agent records it some other way."""

import re

from dejatui.sources.documents import embedded_record
from dejatui.sources.values import Record, as_text, first_text

DISPATCHERS = frozenset(
    {"use_mcp_tool", "call_mcp_tool", "CallMcpTool", "CallDynamicTool", "tool_call", "use_tool", "codemode"}
)
"""Tools whose arguments say which tool is really called."""

_SERVER_KEYS = ("server_name", "ServerName", "server", "namespace")
_TOOL_KEYS = ("tool_name", "ToolName", "toolName", "name")
_ARGUMENT_KEYS = ("arguments", "Arguments", "tool_input")
_CALL_IN_SCRIPT = re.compile(r"\btools\.(\w+)")


def mcp_name(server: str, tool: str) -> str:
    return f"mcp__{server.removeprefix('mcp__').removesuffix('__')}__{tool}" if server else tool


def dispatched(dispatcher: str, arguments: Record) -> tuple[str, object]:
    """The tool that is meant and its own arguments, or the call as it came."""
    if not (tool := first_text(arguments, _TOOL_KEYS)):
        return scripted_tool(as_text(arguments.get("code"))) or dispatcher, arguments
    given = next((arguments[key] for key in _ARGUMENT_KEYS if key in arguments), None)
    if given is None:
        given = {key: value for key, value in arguments.items() if key not in _SERVER_KEYS + _TOOL_KEYS}
    return mcp_name(first_text(arguments, _SERVER_KEYS), tool), embedded_record(given) or given


def scripted_tool(script: str) -> str:
    """The tool that a code-mode script calls, if it calls those of one MCP server and no other."""
    names = _CALL_IN_SCRIPT.findall(script) if "tools.mcp__" in script else []
    return names[0] if len({name.rpartition("__")[0] for name in names}) == 1 else ""
