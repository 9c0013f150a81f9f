"""Where a file was only named: in a prompt, a reply or a command of its own project."""

import re

from dejatui.blame.checkouts import Checkouts, base_name, is_under, project_of
from dejatui.blame.timeline import Event, File
from dejatui.index.library import Library
from dejatui.index.queries import file_history
from dejatui.index.scope import Condition, Scope
from dejatui.search.engine import matching_messages, search
from dejatui.search.query import Query, Term
from dejatui.text.fold import fold


def mentions_of(library: Library, file: File) -> list[Event]:
    checkouts = Checkouts(library)
    path = checkouts.main_path(file.path)
    project = project_of(library, path)
    if not project:
        return []
    name = base_name(path)
    alike = set(map(checkouts.main_path, file_history.paths_ending(library, name)))
    rivals = [one for one in alike if one != path and is_under(one, project)]
    spelling = re.compile(rf"(?<![\w.@/-])[\w.@/-]*?(?<![\w.@-]){re.escape(name)}(?![\w-]|\.\w)")

    def is_meant(written: str) -> bool:
        end = "/" + written.removeprefix("./").lstrip("/")
        if written.startswith("/"):
            return checkouts.main_path(written) == path
        return path.endswith(end) and (path == project + end or not any(one.endswith(end) for one in rivals))

    scope = Scope((Condition("project_path", project),), frozenset({"user", "assistant", "command"}))
    known = {(event.session, event.message) for event in file.events}
    mentions = []
    for hit in search(library, Query((Term(fold(name), quoted=True),), scope), None).hits:
        session, transcript = hit.session, library.transcript(hit.session.number)
        for position in matching_messages(library, hit) if hit.tier == "exact" else ():
            message = transcript.get(position)
            if not message or message.replayed or (session.number, position) in known:
                continue
            if any(map(is_meant, spelling.findall(message.text))):
                mentions.append(
                    Event(message.time or session.started, session.number, position, 0, "mention", path)
                )
    return mentions
