"""The names of Codex threads, which it keeps outside the rollouts."""

from dejatui.sources.database import column_names, open_read_only
from dejatui.sources.jsonl import read_records
from dejatui.sources.values import as_text


def logged_names(path: str) -> dict[str, str]:
    try:
        last = {as_text(row.get("id")): as_text(row.get("thread_name")) for row in read_records(path)}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return _named(last)


def stored_names(path: str) -> dict[str, str]:
    with open_read_only(path) as database:
        columns = column_names(database, "threads")
        if columns and "name" not in columns:
            return {}
        rows = database.execute("SELECT id, name FROM threads WHERE name IS NOT NULL").fetchall()
    return _named({as_text(thread): as_text(name) for thread, name in rows})


def _named(names: dict[str, str]) -> dict[str, str]:
    return {thread: name for thread, name in names.items() if thread and name.strip()}
