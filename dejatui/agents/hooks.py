"""Answering one hook. Whatever happens, the agent is not kept waiting."""

import os
import sys
import time
from _thread import start_new_thread
from typing import TYPE_CHECKING

from dejatui.agents.payloads import Payload, read_payload, reply
from dejatui.recall.modes import mode_in_force

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.index.updates.lookout import Lookout

DEADLINE = 1.5
_SURVEY_PATIENCE = 0.25


def answer_hook(event: str, form: str, *, with_digest: bool) -> None:
    payload = read_payload(0)
    is_silent = event != "compact" and mode_in_force() is None
    if answer := reply(form, event, payload, "" if is_silent else _recalled(event, payload, with_digest)):
        sys.stdout.buffer.write(answer.encode() + b"\n")


def _recalled(event: str, payload: Payload, with_digest: bool) -> str:
    from dejatui.index.updates.lookout import Lookout

    # Notes are all that a command is offered, and they do not wait on the agents' stores.
    lookout = None if event == "tool" else Lookout()
    start_new_thread(_leave_at_deadline, ())

    from dejatui.index.library import Library
    from dejatui.recall.automatic import Occasion, Recall

    library = Library()
    is_fresh = payload.is_fresh or (event == "compact" and not payload.is_tentative)
    occasion = Occasion(payload.folder, payload.session_id, payload.transcript, is_fresh)

    def compose() -> Recall:
        recall = Recall(library, occasion)
        if event == "start" or with_digest:
            recall.add_digest()
        if event == "prompt":
            recall.add_matches(payload.prompt)
        if event == "tool":
            recall.add_triggered(payload.command)
        return recall

    recall = compose()
    if lookout is None:
        return recall.deliver()
    snapshot = library.terms
    _take_in_news(library, lookout, event, payload, recall.only_project)
    return (recall if library.terms is snapshot else compose()).deliver()


def _leave_at_deadline() -> None:
    """A writer that is cut off loses nothing, and the next one carries on."""
    time.sleep(DEADLINE)
    os._exit(0)


def _take_in_news(
    library: "Library", lookout: "Lookout", event: str, payload: Payload, only_project: str | None
) -> None:
    from dejatui.index.updates.backlog import is_quick_to_survey

    work = lookout.survey_within(_SURVEY_PATIENCE * is_quick_to_survey(library))
    if event == "prompt" and work and not work.has_work and library.terms_are_current():
        return

    from dejatui.recall.freshness import Keeper

    keeper = Keeper(library, payload.folder)
    own, project = ("", None) if event == "compact" else (payload.transcript, only_project)
    # A host starts our server and this hook together, and the server may get to the last session first.
    is_opening = event == "start" or not library.terms.messages
    if not keeper.catch_up(work, own, project) and is_opening and keeper.outwait_writer(work):
        keeper.keep_up(own)
    if event == "start":
        from dejatui.notes.recall import notes_are_behind

        if notes_are_behind(library, payload.folder):
            keeper.update_later()
