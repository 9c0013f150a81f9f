"""`blame` and `fix`, as answers for an agent."""

import os

from dejatui.blame.checkouts import Checkouts, is_under
from dejatui.blame.credits import Credit, stories_of, timeline_of
from dejatui.blame.timeline import File, UnknownFile, file_at, resolve, shown_path
from dejatui.briefs.page import clipped
from dejatui.errors import UsageError
from dejatui.index.outgoing import outgoing_mask
from dejatui.index.projects import is_path
from dejatui.index.queries import file_history
from dejatui.index.scope import Scope
from dejatui.recall.answers import ELSEWHERE, PAGE, Answer, Asking, excerpt, fitting
from dejatui.remedies.fixes import Fix, find_fixes
from dejatui.text.labels import counted, first_line

_DIFF_LINES, _DIFF_BYTES = 10, 500
_STEPS, _FIXES = 10, 3
_CANDIDATES = 20


def blame(asking: Asking, typed: str, offset: int) -> Answer:
    library, mask = asking.library, outgoing_mask(asking.library)
    files = _files_called(asking, typed)
    if len(files) > 1:
        listed = [mask(shown_path(library, file.path)) for file in files]
        return Answer("\n".join(fitting(listed)), ("Several files have that name. Give the whole path.",))
    everyone = timeline_of(library, files[0]).credits if files else []
    everyone = [credit for credit in everyone if credit.session.number not in asking.caller.own]
    credits = [credit for credit in everyone if asking.admits(credit.session)]
    shown = fitting(_credit_text(asking, credit) for credit in credits[offset : offset + PAGE])
    end, remarks = offset + len(shown), []
    if not shown:
        remarks.append(f"No {'other ' * bool(offset)}session of {asking.place} changed that file.")
    else:
        more = f" For older ones: offset={end}." * (end < len(credits))
        remarks.append(f"{counted(len(credits), 'session')} changed it. The newest is first.{more}")
    if asking.may_widen and len(everyone) > len(credits):
        remarks.append(ELSEWHERE)
    path = [clipped(mask(shown_path(library, files[0].path)), 250)] if shown else []
    return Answer("\n\n".join(path + shown), tuple(remarks))


def fix(asking: Asking, error: str, offset: int) -> Answer:
    library, caller = asking.library, asking.caller
    scope = caller.narrowed(Scope(), all_projects=asking.all_projects)
    found = find_fixes(library, error, offset + _FIXES + 1, scope).found
    shown = fitting(_fix_text(asking, one) for one in found[offset : offset + _FIXES])
    end, remarks = offset + len(shown), []
    if not shown:
        remarks.append(f"That error was not seen {'again' if offset else 'before'} in {asking.place}.")
    elif end < len(found):
        remarks.append(f"It was seen more often. For more: offset={end}.")
    if asking.may_widen and not offset and find_fixes(library, error, 1, caller.elsewhere(Scope())).found:
        remarks.append(ELSEWHERE)
    return Answer("\n\n".join(shown), tuple(remarks))


def _files_called(asking: Asking, typed: str) -> list[File]:
    """A name that several projects have means this project's file."""
    library, caller = asking.library, asking.caller
    try:
        return [resolve(library, typed, caller.folder)]
    except UnknownFile:
        return []
    except UsageError:
        if is_path(typed) or os.path.isdir(os.path.join(caller.folder, typed)):
            raise UsageError("That is a folder. Name a file.") from None
    paths = sorted(set(map(Checkouts(library).main_path, file_history.paths_ending(library, typed))))
    own = [path for path in paths if is_under(path, caller.project)]
    return [
        file_at(library, path) for path in (paths if asking.all_projects else own or paths[:1])[:_CANDIDATES]
    ]


def _credit_text(asking: Asking, credit: Credit) -> str:
    mask, lines = outgoing_mask(asking.library), [asking.heading(credit.session)]
    for story in stories_of(asking.library, credit.events[:1]):
        place = f" of subagent {story.holder.id}" * (story.holder.id != credit.session.id)
        lines += [f"asked: {excerpt(mask(story.prompt))}"] * bool(story.prompt)
        lines.append(
            f"[{story.event.message}{place}] {story.label}, the last of {counted(credit.edits, 'edit')}"
        )
        diff = mask(story.diff).split("\n") if story.diff else []
        lines += [clipped("\n".join(diff[:_DIFF_LINES] + ["…"] * (len(diff) > _DIFF_LINES)), _DIFF_BYTES)]
        lines += [f"concluded: {excerpt(mask(story.conclusion))}"] * bool(story.conclusion)
    return "\n".join(filter(None, lines))


def _fix_text(asking: Asking, one: Fix) -> str:
    mask = outgoing_mask(asking.library)
    place = f" of subagent {one.source.id}" * (one.source.id != one.session.id)
    steps = [f"{label}: {first_line(mask(text), 160)}".lstrip(": ") for label, text in one.story(_STEPS)]
    return "\n".join(
        [asking.heading(one.session), f"[{one.message}{place}] {one.verdict}: {one.outcome}", *steps]
    )
