"""OpenClaw resumes by key, so only the current session of a key can be continued."""

from dejatui.sources.openclaw.database import current_key
from dejatui.sources.openclaw.listing import Listed, listed_beside


def command(session: str, path: str) -> list[str]:
    if not path.endswith(".sqlite"):
        key = listed_beside(path).get(session, Listed()).key
    else:
        try:
            key = current_key(path, session)
        except OSError:
            return []
    safe = key[:1].isalnum() and key.isprintable()
    return ["openclaw", "chat", "--session", key] if safe else []
