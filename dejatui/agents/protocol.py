"""The Model Context Protocol over stdio, as far as a server of tools needs it.

It speaks the revisions that open with `initialize`, and the later one in which each request stands alone.
The official SDK would do, but takes a second and 68 MB to import.
"""

import json
from collections.abc import Callable, Iterator
from typing import IO, Any, Protocol

from dejatui.index.faults import explain
from dejatui.sources.values import as_record

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
LONGEST_FRAME = 4_000_000

_PARSE_ERROR, _INVALID_REQUEST, _NO_SUCH_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_INTERNAL_ERROR, _UNSUPPORTED_VERSION = -32603, -32022
_META = "io.modelcontextprotocol/"
_ROOTS_REQUEST = {"jsonrpc": "2.0", "id": "roots", "method": "roots/list"}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

Object = dict[str, Any]


class Tools(Protocol):
    instructions: str

    def listed(self) -> list[Object]: ...

    def call(self, name: str, arguments: Object, meta: Object) -> tuple[str, bool]:
        """The text of the answer, and whether it reports a failure."""

    def work_in(self, uris: list[str]) -> None:
        """Told of the folders that the client has open."""


class _Refusal(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        self.error = {"code": code, "message": message, **more}


class Server:
    def __init__(self, tools: Tools, identity: Object, output: IO[bytes]) -> None:
        self._tools, self._identity, self._output = tools, identity, output
        self._client_has_roots = False
        self._methods: dict[str, Callable[[Object], Object]] = {
            "initialize": self._initialize,
            "server/discover": self._discover,
            "ping": lambda _: {},
            "tools/list": lambda _: {"tools": tools.listed()},
            "tools/call": self._call,
        }

    def serve(self, source: IO[bytes]) -> None:
        """Until the input ends."""
        for frame in _frames(source):
            if reply := self._reply_to_frame(frame):
                self._send(reply)

    def _send(self, message: object) -> None:
        # The standard library, since it echoes an id of any size or a lone surrogate as it came.
        self._output.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
        self._output.flush()

    def _reply_to_frame(self, frame: bytes | None) -> Object | list[Object] | None:
        if frame is None:
            return _failure(
                None, _Refusal(_INVALID_REQUEST, f"A message may be {LONGEST_FRAME:,} bytes long.")
            )
        try:
            message = json.loads(frame.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return _failure(None, _Refusal(_PARSE_ERROR, "That is not JSON."))
        if isinstance(message, list) and message:
            return list(filter(None, map(self._reply, message)))
        return self._reply(message)

    def _reply(self, message: object) -> Object | None:
        fields = as_record(message)
        method, key = fields.get("method"), fields.get("id")
        if method is None and ("result" in fields or "error" in fields):
            self._take_roots(as_record(fields.get("result")).get("roots"))
            return None
        if isinstance(method, str) and "id" not in fields:
            if self._client_has_roots and method.endswith(("/initialized", "/roots/list_changed")):
                self._send(_ROOTS_REQUEST)
            return None
        if not (type(key) in (str, int) or (type(key) is float and key - key == 0)):
            key = None
        try:
            if key is None or not isinstance(method, str) or fields.get("jsonrpc") != "2.0":
                raise _Refusal(_INVALID_REQUEST, "That is not a JSON-RPC 2.0 request.")
            return {"jsonrpc": "2.0", "id": key, "result": self._result(method, fields.get("params"))}
        except _Refusal as refusal:
            return _failure(key, refusal)
        except Exception as error:
            return _failure(key, _Refusal(_INTERNAL_ERROR, explain(error)))

    def _result(self, method: str, params: object) -> Object:
        if method not in self._methods:
            raise _Refusal(_NO_SUCH_METHOD, f"There is no method {method[:80]!r}.")
        if not isinstance(params, dict | None):
            raise _Refusal(_INVALID_PARAMS, "params must be an object.")
        version = as_record(as_record(params).get("_meta")).get(f"{_META}protocolVersion")
        if method == "initialize" or (version in (None, *HANDSHAKE_VERSIONS) and method != "server/discover"):
            return self._methods[method](params or {})
        if version not in (None, *STATELESS_VERSIONS):
            known = {"supported": [*STATELESS_VERSIONS, *HANDSHAKE_VERSIONS], "requested": str(version)[:80]}
            raise _Refusal(_UNSUPPORTED_VERSION, "That protocol version is not supported.", data=known)
        stamp = {"resultType": "complete", "_meta": {f"{_META}serverInfo": self._identity}}
        return self._methods[method](params or {}) | stamp | ({} if method == "tools/call" else _UNCACHED)

    def _initialize(self, params: Object) -> Object:
        asked = params.get("protocolVersion")
        self._client_has_roots = "roots" in as_record(params.get("capabilities"))
        version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        return {"protocolVersion": version, "serverInfo": self._identity, **self._offer()}

    def _discover(self, _: Object) -> Object:
        return {"supportedVersions": [*STATELESS_VERSIONS, *HANDSHAKE_VERSIONS], **self._offer()}

    def _offer(self) -> Object:
        return {"capabilities": {"tools": {}}, "instructions": self._tools.instructions}

    def _call(self, params: Object) -> Object:
        name, arguments = params.get("name"), params.get("arguments")
        names = [tool["name"] for tool in self._tools.listed()]
        if name not in names:
            raise _Refusal(_INVALID_PARAMS, f"There is no such tool. There are: {', '.join(names)}.")
        if not isinstance(arguments, dict | None):
            raise _Refusal(_INVALID_PARAMS, "arguments must be an object.")
        text, failed = self._tools.call(str(name), arguments or {}, as_record(params.get("_meta")))
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    def _take_roots(self, roots: object) -> None:
        if isinstance(roots, list):
            self._tools.work_in([uri for root in roots if isinstance(uri := as_record(root).get("uri"), str)])


def _frames(source: IO[bytes]) -> Iterator[bytes | None]:
    """None stands for one that is too long, which is dropped as it arrives."""
    while line := source.readline(LONGEST_FRAME + 1):
        if len(line) > LONGEST_FRAME:
            while line and not line.endswith(b"\n"):
                line = source.readline(LONGEST_FRAME)
            yield None
        elif not line.isspace():
            yield line


def _failure(key: object, refusal: _Refusal) -> Object:
    return {"jsonrpc": "2.0", "id": key, "error": refusal.error}
