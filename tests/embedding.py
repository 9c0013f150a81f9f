"""A stand-in embedding server on loopback, whose model knows a few topics."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dejatui.search.engine import search
from dejatui.search.query import parse
from dejatui.semantic import embedder, likeness
from dejatui.semantic.filling import fill
from dejatui.semantic.switching import plan_for, turn_on
from tests.history import indexed

TOPICS = ("car automobile sedan vehicle", "dog puppy hound", "money cents currency", "slow sluggish latency")
DIMENSIONS = 256


def vector_of(text, size=DIMENSIONS):
    """Words of one topic share a dimension, and weigh more than other words."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", text.lower()):
        topics = [number for number, topic in enumerate(TOPICS) if word in topic.split()]
        other = len(TOPICS) + zlib.crc32(word.encode()) % (size - len(TOPICS))
        vector[topics[0] if topics else other] += 3 if topics else 1
    return vector


def openai_reply(texts, size=DIMENSIONS):
    data = [{"index": index, "embedding": vector_of(text, size)} for index, text in enumerate(texts)]
    return 200, {"data": data[::-1]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, dict(self.headers), request))
        status, reply = self.server.reply(request["input"])
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Location", self.server.location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.reply = [], openai_reply
        self.url = self.location = f"http://127.0.0.1:{self.server_port}"

    @property
    def texts(self):
        return [text for *_, request in self.requests for text in request["input"]]

    def handle_error(self, *_):
        """A client that has given up waiting."""


@contextmanager
def serving():
    embedder._endpoint.cache_clear()
    likeness._vector_of.cache_clear()
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def embedded(server, **choice):
    """Afterwards the server remembers only what the history sent it."""
    library = indexed()
    chosen = turn_on(library, plan_for(library.folders, **{"url": server.url} | choice), print)
    server.requests.clear()
    fill(library, chosen, lambda _: None, lambda: None)
    return library


def page_of(text, library=None, limit=None, offset=0):
    return search(library or indexed(), parse(text), limit, offset, meaning=text)


def marked(text, library=None):
    """Each hit's mark and the agent's id for it."""
    return [hit.mark + hit.session.session_id for hit in page_of(text, library).hits]
