"""A model on loopback that speaks just enough of four APIs to make real agents call tools.

It asks for each of the scripted calls that the request offers a tool for, and then says that it is done.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CALL_ID = "call_scripted_"
DONE = "That is all."
_RECALL = "mcp__dejatui__recall"
_DEVICE = "xd://mcp__dejatui_recall"
_LOADERS = ("ToolSearch", "tool_search")
"""Some agents offer a server's tools only once the model has asked for them."""
_SHELLS = {"Bash": "command", "exec_command": "cmd"}


class MockModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, query, command, before_command):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.query, self.command, self.before_command = query, command, before_command
        self.requests, self.called = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request):
        for namespace, name in _tools(request.get("tools") or []):
            if "dejatui" in namespace + name and name.endswith("recall"):
                arguments = {"query": self.query}
            elif name in _LOADERS:
                arguments = {"query": f"select:{_RECALL}"}
            elif name == "tool_call" and "tool_search" in self.called:
                arguments = {"name": _RECALL, "arguments": {"query": self.query}}
            elif name == "codemode":
                arguments = {"code": f"return await tools.{_RECALL}({json.dumps({'query': self.query})})"}
            elif name == "run_typescript":
                call = f"tools.mcp_dejatui.recall({json.dumps({'query': self.query})})"
                arguments = {"code": f"async function main() {{ return await {call}; }}"}
            elif name == "write" and _DEVICE in json.dumps(request):
                arguments = {"i": "Recall", "path": _DEVICE, "content": json.dumps({"query": self.query})}
            elif name in _SHELLS:
                arguments = {_SHELLS[name]: self.command}
            else:
                continue
            if name not in self.called:
                self.called.append(name)
                if name in _SHELLS:
                    self.before_command()
                return {
                    "id": f"{CALL_ID}{len(self.called)}",
                    "name": name,
                    "in": namespace,
                    "with": arguments,
                }
        return None


def _tools(listed, namespace=""):
    for tool in listed:
        if inner := tool.get("functionDeclarations") or tool.get("tools"):
            yield from _tools(inner, tool.get("name", ""))
        else:
            yield namespace, tool.get("function", tool).get("name", "")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        """Requests are kept by the server instead."""

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        speak = next((speak for ending, speak in _APIS.items() if path.endswith(ending)), None)
        if not speak:
            self.send_error(404)
            return
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(self.server.next_call(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def _anthropic(call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    name = f"msg_{call['id'] if call else 'done'}"
    message = {"id": name, "type": "message", "role": "assistant", "model": "mock", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["with"])}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    if call:
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"]}
        item |= {"arguments": json.dumps(call["with"]), **({"namespace": call["in"]} if call["in"] else {})}
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def _chat(call):
    delta = {"role": "assistant", "content": DONE}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["with"])}
        calls = [{"index": 0, "id": call["id"], "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [last], "usage": usage},
    ]


def _gemini(call):
    part = {"functionCall": {"name": call["name"], "args": call["with"]}} if call else {"text": DONE}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}
