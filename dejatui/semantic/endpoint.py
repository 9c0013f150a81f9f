"""Vectors from a server that speaks OpenAI's embeddings call, or Ollama's own."""

import json
import os
import time
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import URLError

from dejatui.errors import DejatuiError
from dejatui.semantic.address import is_loopback, server_of

_LARGEST_REPLY = 32_000_000
_REST_SECONDS = 60
"""A server that kept a search waiting is left alone this long, or it would keep every one waiting."""
_TOO_LONG = (400, 413, 422, 500)
"""Servers differ in how they refuse more text than their model takes."""
_SHORT_TEXT = 200
_HINTS = {
    401: "Put its key in DEJA_EMBED_KEY.",
    403: "Check the key in DEJA_EMBED_KEY.",
    404: "Check the address, and that the server has the model {model}.",
    429: "It is limiting requests, so try again later.",
}


class _Refused(DejatuiError):
    pass


class Endpoint:
    def __init__(self, url: str, model: str) -> None:
        self._url, self._model = url, model
        self._name = f"The embedding endpoint {server_of(url)}"
        self._resting_until = self._waited = 0.0
        # Built by hand to leave out redirects, which would take the text somewhere that nobody chose.
        self._opener = request.OpenerDirector()
        self._opener.add_handler(request.HTTPHandler())
        if url.startswith("https"):
            self._opener.add_handler(request.HTTPSHandler())
        if not is_loopback(url):
            self._opener.add_handler(request.ProxyHandler())
        self._opener.add_handler(request.UnknownHandler())

    def embed(self, texts: Sequence[str], seconds: float) -> list[Any]:
        """One text that is too long for the model must not stop all those after it."""
        try:
            return self._vectors(texts, seconds)
        except _Refused:
            if len(texts) > 1:
                return [vector for text in texts for vector in self.embed([text], seconds)]
            if len(texts[0]) <= _SHORT_TEXT:
                raise
            return self.embed([texts[0][: len(texts[0]) // 2]], seconds)

    def _vectors(self, texts: Sequence[str], seconds: float) -> list[Any]:
        body = self._post(json.dumps({"model": self._model, "input": list(texts)}).encode(), seconds)
        try:
            reply = json.loads(body)
            if "embeddings" in reply:
                return list(reply["embeddings"])
            return [one["embedding"] for one in sorted(reply["data"], key=lambda one: one.get("index", 0))]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise DejatuiError(f"{self._name} did not answer with embeddings.") from None

    def _post(self, body: bytes, seconds: float) -> bytes:
        """A server's own words are never passed on, since they may quote the text or the key."""
        silent = DejatuiError(f"{self._name} did not answer within {seconds:g} seconds.")
        if time.monotonic() < self._resting_until and seconds <= self._waited:
            raise silent
        try:
            call = request.Request(self._url, body, self._headers())
            with self._opener.open(call, timeout=seconds) as response:
                status, reply = response.status, response.read(_LARGEST_REPLY)
        except (OSError, HTTPException, UnicodeError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, TimeoutError):
                self._resting_until, self._waited = time.monotonic() + _REST_SECONDS, seconds
                raise silent from None
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            raise DejatuiError(f"{self._name} is unreachable ({reason}).") from None
        if status == 200:
            return bytes(reply)
        hint = "Redirects are not followed." if status // 100 == 3 else _HINTS.get(status, "")
        failure = _Refused if status in _TOO_LONG else DejatuiError
        raise failure(f"{self._name} answered HTTP {status}. {hint.format(model=self._model)}".strip())

    def _headers(self) -> dict[str, str]:
        key = os.environ.get("DEJA_EMBED_KEY", "").strip()
        if not key and server_of(self._url) == "https://api.openai.com":
            key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise DejatuiError("The endpoint's key holds a character that cannot be sent.")
        headers = {"Content-Type": "application/json", "User-Agent": "dejatui"}
        return headers | ({"Authorization": f"Bearer {key}"} if key else {})
