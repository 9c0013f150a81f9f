"""The times an error was seen, and what followed each.

The term index proposes messages, the table of commands says how each ended, and text is read only for
the ones that are given out.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from dejatui.errors import Cancelled, UsageError
from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.queries.kin import owner_of
from dejatui.index.queries.runs import Run, Runs
from dejatui.index.queries.session_work import in_span
from dejatui.index.queries.speeches import is_said_in_refusing
from dejatui.index.scope import Scope
from dejatui.index.term_schema import LONGEST_WORD, TITLE, words_of
from dejatui.model import Message, Session
from dejatui.remedies import shell
from dejatui.remedies.outcome import is_refusal, shown_outcome
from dejatui.remedies.signature import Signature, message_of, reports_failure, signature_of
from dejatui.text.sanitise import sanitise

_PROMPTS_AHEAD = 20


class Step(NamedTuple):
    is_edit: bool
    text: str
    """A command line, or the path of an edited file."""
    failed: bool = False


class Fix(NamedTuple):
    session: Session
    source: Session
    """Whose transcript it is in: the session itself, or a subagent of it."""
    message: int
    time: int
    error: str
    """The line as it is stored."""
    command: str | None
    """The one that printed it. None when the user pasted it."""
    steps: list[Step]
    worked: bool | None

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(step.text for step in self.steps if not step.is_edit))

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(step.text for step in self.steps if step.is_edit))

    @property
    def verdict(self) -> str:
        return {True: "worked", False: "failed", None: "untested"}[self.worked]

    @property
    def outcome(self) -> str:
        if self.worked is None:
            return "not seen to run again" if self.command else "pasted, with no command to run again"
        return "the command then passed" if self.worked else "the command still failed"

    def story(self, most: int) -> list[tuple[str, str]]:
        """Labelled lines, with the middle left out of a long one. Paths are from the session's folder."""
        lines = [("ran", self.command), ("error", self.error)] if self.command else [("pasted", self.error)]
        for is_edit, text, failed in self.steps:
            edited = "edited", text.removeprefix(f"{self.source.cwd}/")
            lines.append(edited if is_edit else ("failed" if failed else "ran", text))
        if self.worked:
            lines[-1] = "passed", lines[-1][1]
        if not self.steps:
            lines.append(("", "Nothing was edited or run next."))
        if len(lines) > most:
            start, left_out = most // 2, len(lines) - most + 1
            lines[start : start + left_out] = [("", f"… {left_out:,} more")]
        return lines


class Fixes(NamedTuple):
    error: str
    """The line that was looked for, masked: as it is stored, if it was found."""
    found: list[Fix]
    more: bool


def find_fixes(
    library: Library,
    text: str,
    limit: int | None,
    scope: Scope | None = None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Fixes:
    """Those that worked come first, then the untested, then those that failed; newest first within each."""

    def look_for(error: str) -> tuple[Signature, list[Fix]]:
        signature = signature_of(error)
        if signature is None:
            raise UsageError("There is no error message in that text.")
        most = None if limit is None else limit + 1
        found = list(islice(_ranked(library, signature, scope, is_cancelled), most))
        if not found and (portable := signature_of(error, in_any_folder=True)):
            is_wider = portable.shapes != signature.shapes
            found = list(islice(_ranked(library, portable, scope, is_cancelled), most)) if is_wider else []
        return signature, found

    text = sanitise(text)
    signature, found = look_for(text)
    if found:
        return Fixes(message_of(found[0].error), found[:limit], len(found[:limit]) < len(found))

    # A secret in the text is a marker in the archive. The redactor is slow to load, so it comes second.
    from dejatui.index.clean import Cleaner

    masked = Cleaner(library.policy.masking._replace(enabled=True)).text(text)
    if masked != text:
        signature, found = look_for(masked)
    return Fixes(signature.line, found[:limit], len(found[:limit]) < len(found))


def error_at(library: Library, session: Session, position: int) -> str | None:
    """The text to look up for a message: a failed command's output, or a prompt that holds an error."""
    runs, transcript = Runs(library), library.transcript(session.number)
    message = transcript.get(position)
    if message and message.role == "command":
        run = next(runs.between(session.number, position, position + 1), None)
        message = transcript.get(run.result) if run and run.result is not None else None
    elif message and message.role != "user" and not runs.answered_at(session.number, position):
        return None
    is_error = message and (message.ok is False or reports_failure(message.text))
    return message.text if message and is_error and signature_of(message.text) else None


class _Episode(NamedTuple):
    position: int
    run: Run | None
    worked: bool | None = None
    last: Run | None = None
    """The run that passed, or else the last that failed."""


def _ranked(
    library: Library, signature: Signature, scope: Scope | None, is_cancelled: Callable[[], bool]
) -> Iterator[Fix]:
    runs = Runs(library)
    phrases = [words for stretch in signature.stretches if (words := words_of(stretch))]
    if not phrases or any(len(word) > LONGEST_WORD for words in phrases for word in words):
        return
    within = [terms.in_roles(["output", "user"])]
    if scope and scope.conditions:
        within.append(terms.in_sessions(runs.sessions(scope)))
    places = library.terms.places(terms.restricted(terms.all_of(list(map(terms.phrase, phrases))), within))

    later: list[tuple[_Trail, _Episode]] = []
    replays: set[object] = set()
    for number in runs.newest_first(places):
        if is_cancelled():
            raise Cancelled
        trail = _Trail(library, runs, signature, number, places[number], replays)
        for episode in trail.episodes():
            if episode.worked:
                yield from trail.told(episode)
            else:
                later.append((trail, episode))
    for trail, episode in sorted(later, key=lambda pair: pair[1].worked is False):
        yield from trail.told(episode)


class _Trail:
    """One error through one session."""

    def __init__(
        self,
        library: Library,
        runs: Runs,
        signature: Signature,
        number: int,
        candidates: list[int],
        replays: set[object],
    ) -> None:
        self._library, self._runs, self._signature, self._number = library, runs, signature, number
        self._candidates = {position for position in candidates if position < TITLE}
        self._replays = replays
        self._judged: dict[int, _Episode | None] = {}
        self._followed: set[int] = set()
        self._run_at = cache(partial(runs.answered_at, number))

    def episodes(self) -> Iterator[_Episode]:
        """The latest first. A command that goes on failing is one episode, until it passes."""
        positions = sorted(self._candidates)
        for place in reversed(range(len(positions))):
            if positions[place] not in self._judged:
                self._judge_up_to(positions, place)
            if episode := self._judged[positions[place]]:
                yield episode

    def _judge_up_to(self, positions: list[int], place: int) -> None:
        """An earlier failure may take this one in, but not if the command has passed since."""
        last = self._run_at(positions[place])
        if last and place:
            passing, line = self._pass_before(last), shell.parse(last.text)._replace(folder="")
            for position in positions[bisect_left(positions, passing.message) if passing else 0 : place]:
                run = self._run_at(position)
                if not passing or (run and line.repeats(shell.parse(run.text))):
                    self._judge(position)
        self._judge(positions[place])

    def _judge(self, position: int) -> None:
        if position not in self._judged:
            self._judged[position] = self._episode_from(position, self._run_at(position))

    def _pass_before(self, run: Run) -> Run | None:
        """The latest that ends every episode that this run could be part of, however that began."""
        line, strictest = shell.parse(run.text), run._replace(ok=True, text="")
        for earlier in self._runs.between(self._number, 0, run.message, line.clue, backwards=True):
            own = shell.parse(earlier.text)
            if earlier.ok and not own.folder and own.repeats(line) and self._passed(earlier, strictest):
                return earlier
        return None

    def _episode_from(self, position: int, run: Run | None) -> _Episode | None:
        if run is None:
            return _Episode(position, None)
        if run.message in self._followed or not self._error_at(position):
            return None
        self._followed.add(run.message)
        # A command that never started printed no error, though a hook that stopped it may have.
        if self._was_refused(run) and "hook" not in self._runs.text_at(self._number, position)[:100]:
            return None
        if shell.parse(run.text).work or not run.ok:
            return self._follow(position, run)
        # Any other file that holds the words is more likely the source that prints them.
        is_log = ".log" in run.text or "log/" in run.text or "logs/" in run.text
        return _Episode(position, run) if is_log else None

    def told(self, episode: _Episode) -> Iterator[Fix]:
        """Nothing, if it proves to be no sighting, or one that is told elsewhere."""
        position, run, worked, last = episode
        part = self._runs.view.parts(self._number).get(position)
        if part is None or (run is None and blocks.role_of(part) != "user"):
            return
        error, source = self._error_at(position), self._runs.view.catalog.get(self._number)
        if not error or not source or (run is None and source.subagent):
            return
        stop = last.message + 1 if last else self._end_of_turn(position)
        if blocks.is_replayed(part) and (last is None or last.replayed):
            origin = self._runs.origin(self._number)
            if origin is None or (origin, position) in self._replays:
                return
            self._replays.add((origin, position))
        after = list(self._runs.between(self._number, position + 1, stop))
        if run is None and any(shell.parse(one.text).work and self._error_at(one.result) for one in after):
            return
        steps = [(at, Step(True, path)) for at, path in self._runs.edits(self._number, position + 1, stop)]
        steps += [
            (one.message, Step(False, one.text, one.ok == 0 or (one == last and not worked)))
            for one in after
            if one == last or (shell.parse(one.text).work and not self._was_refused(one))
        ]
        ordered = [step for _, step in sorted(steps, key=lambda pair: pair[0])]
        distinct = [step for place, step in enumerate(ordered) if not place or step != ordered[place - 1]]
        time = run.time if run else after[0].time if after else source.updated
        owner = owner_of(self._runs.view.catalog, source)
        yield Fix(owner, source, position, time, error, run and run.text, distinct, worked)

    def _follow(self, position: int, run: Run) -> _Episode:
        line, episode = shell.parse(run.text), _Episode(position, run)
        for again in self._runs.between(self._number, position + 1, holding=line.clue):
            if not shell.parse(again.text).repeats(line):
                continue
            passed = self._passed(again, run)
            if passed is not None:
                self._followed.add(again.message)
                episode = _Episode(position, run, passed, again)
            if passed:
                break
        return episode

    def _passed(self, run: Run, first: Run) -> bool | None:
        line = shell.parse(run.text)
        if self._error_at(run.result):
            return False
        if run.ok is None or self._was_refused(run):
            return None
        if not (line.hides_status or first.ok):
            return bool(run.ok)
        output = self._runs.text_at(self._number, run.result)
        if not (shown := shown_outcome(line, output, shell.parse(first.text).work or line.work)):
            return shown
        # A filter's status is not the command's, and a new filter may just be hiding the error.
        filters = {step for step in line.looks if step.startswith(("grep", "rg"))}
        if filters and not (run.ok and filters <= set(shell.parse(first.text).looks)):
            return None
        return bool(run.ok)

    def _was_refused(self, run: Run) -> bool:
        if run.ok != 0 or run.result is None:
            return False
        # The text alone rules most out, and reading the exit code loads a JSON parser.
        if not is_refusal(Message("output", self._runs.text_at(self._number, run.result))):
            return False
        result = self._runs.view.transcript(self._number).get(run.result)
        return result is not None and is_refusal(result)

    def _end_of_turn(self, position: int) -> int:
        """The first prompt after something was done, since an agent may ask before it acts."""
        later = in_span(terms.in_roles(["user"]), range(position + 1, TITLE))
        said = self._library.terms.positions(later, self._number, _PROMPTS_AHEAD)
        parts = self._runs.view.parts(self._number)
        ends = [*islice((at for at in said if not is_said_in_refusing(parts, at, bytes)), 2), TITLE, TITLE]
        done = self._runs.edits(self._number, position + 1, ends[0]) or any(
            shell.parse(run.text).work for run in self._runs.between(self._number, position + 1, ends[0])
        )
        return ends[0 if done else 1]

    def _error_at(self, position: int | None) -> str | None:
        if position not in self._candidates:
            return None
        return self._signature.line_in(self._runs.text_at(self._number, position))
