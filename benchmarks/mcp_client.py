"""Just enough of an MCP client to time a server."""

import json
import subprocess
import time
from pathlib import Path

from benchmarks.bench import Home


class McpClient(subprocess.Popen):
    def __init__(self, home: Home, dejatui: Path, project: str) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__([dejatui, "mcp"], bufsize=1, env=home.environment, text=True, **pipes)
        self.start_seconds = self._round_trip("initialize", {})
        self._send(id="roots", result={"roots": [{"uri": f"file://{project}"}]})

    def call(self, tool: str, arguments: dict) -> float:
        """Its wall time in seconds."""
        return self._round_trip("tools/call", {"name": tool, "arguments": arguments})

    def _round_trip(self, method: str, params: dict) -> float:
        start = time.perf_counter()
        self._send(id=1, method=method, params=params)
        result = json.loads(self.stdout.readline())["result"]
        assert not result.get("isError"), result
        return time.perf_counter() - start

    def _send(self, **fields) -> None:
        print(json.dumps({"jsonrpc": "2.0", **fields}), file=self.stdin)
