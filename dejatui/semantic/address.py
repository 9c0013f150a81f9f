"""An endpoint's address, judged by its spelling alone: nothing is looked up."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from dejatui.errors import UsageError


def completed(text: str) -> str:
    """The full address for embeddings, from that or from a server's base address."""
    text = text.strip()
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    # The text is not quoted, since it may hold a key.
    if not (valid and text.isascii() and text.isprintable() and " " not in text):
        raise UsageError("The endpoint's address must be an http:// or https:// URL.")
    if "@" in parts.netloc:
        raise UsageError("The endpoint's address must not hold a password. Put a key in DEJA_EMBED_KEY.")
    path = parts.path.rstrip("/") or "/v1"
    if path.endswith("/v1"):
        path += "/embeddings"
    elif path == "/api/embeddings":
        # Ollama's older call takes one text at a time.
        path = "/api/embed"
    return parts._replace(path=path, fragment="").geturl()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def server_of(url: str) -> str:
    """Scheme, host and port: what is confirmed, and all that is ever shown."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}"
