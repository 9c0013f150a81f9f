"""A session's digest for another person."""

import re
from collections.abc import Callable

from dejatui.briefs.digest import session_brief
from dejatui.briefs.reader import Audience
from dejatui.config import home_path
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import Session

_HOME = r"(?:/mnt/[a-z]|/var|[A-Za-z]:)?[/\\](?:home|Users)[/\\][^/\\]+|/root(?![^/])"


def shared_brief(library: Library, session: Session, budget: int) -> str:
    mask, shorten = outgoing_mask(library), _home_shortener(session)
    return session_brief(library, session, budget, Audience(lambda text: shorten(mask(text)), is_person=True))


def _home_shortener(session: Session) -> Callable[[str], str]:
    """Ours, and the one that the session worked in, which may be on another machine."""
    recorded = (re.match(_HOME, path or "") for path in (session.cwd, session.project_path))
    homes = {home_path().rstrip("/"), *(found[0] for found in recorded if found)} - {""}
    if not homes:
        return str
    paths = (r"[/\\]+".join(map(re.escape, re.split(r"[/\\]", home))) for home in homes)
    # Agents name their own folders after a project's path, with dashes for its slashes.
    slugs = (re.escape(re.sub(r"\W", "-", home)) for home in homes if home.count("/") + home.count("\\") > 1)
    spellings = "|".join(
        sorted(
            [*(rf"{path}(?![\w-]|\.\w)" for path in paths), *(rf"{slug}\b" for slug in slugs)],
            key=len,
            reverse=True,
        )
    )
    pattern = re.compile(rf"(?:file:/*?)?(?<![\w.~])(?:{spellings})")
    names = [re.split(r"\W", home)[-1] for home in homes]
    return lambda text: pattern.sub("~", text) if any(map(text.__contains__, names)) else text
