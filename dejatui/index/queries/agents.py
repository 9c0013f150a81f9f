"""The agents that the archive has sessions of."""

from dejatui.index.library import Library


def agents_in_use(library: Library) -> list[str]:
    """The most recently used first."""
    rows = library.db.execute(
        f"SELECT harness FROM sessions WHERE {library.catalog.visible} GROUP BY 1 ORDER BY max(updated) DESC"
    )
    return [name for [name] in rows]
