"""What a session ran: the commands that worked, its commits and the errors it met."""

from collections.abc import Iterable
from typing import NamedTuple

from dejatui.briefs.page import Entry, line
from dejatui.briefs.prose import code
from dejatui.briefs.reader import Reader, cited
from dejatui.index.queries import session_work
from dejatui.index.queries.runs import Run, Runs
from dejatui.remedies import shell
from dejatui.remedies.signature import reports_failure, signature_of

_COMMANDS_PER_ENTRY = 30
"""So many of the latest are weighed for each that could be listed."""
_OUTPUT_END = 1000
"""Characters at each end of an output that are read for its error."""
_FAILURE_END = 10_000
"""The same for a command that failed, since a report such as coverage may follow the error."""
_ENDING = 60
"""In messages. A failure further back was most likely dealt with in some other way."""
_LONGEST_PARSED = 1000
_CHORES = (
    "git add",
    "git commit",
    "git stash",
    "gh api",
    "gh pr view",
    "gh issue view",
    "gh pr diff",
    "gh pr list",
    "mkdir",
    "rm ",
    "mv ",
    "cp ",
    "touch",
    "chmod",
    "cat ",
    "echo ",
)
_PROBES = ("grep", "rg ", "ls", "find ", "test ", "[", "diff ", "which ", "git ", "sed ", "cat ", "nl ")
_DECLINED = (
    "the user doesn't want",
    "user rejected",
    "rejected by user",
    "aborted by user",
    "interrupted by user",
)
"""What agents record as a failure, though the user only stopped the command."""
_CHECKS = ("test", "build", "lint", "check", "make", "tsc", "vet", "clippy", "mypy", "deploy", "migrat")


class Commands(NamedTuple):
    worked: list[Entry]
    commits: list[Entry]
    errors: list[Entry]
    failing: list[Entry]
    """Checks that failed when they were last run."""
    since: int
    """The position from which commands were looked at."""


def command_entries(reader: Reader, most: int) -> Commands:
    number = reader.session.number
    since = session_work.start_of_last_commands(reader.library, number, _COMMANDS_PER_ENTRY * most)
    jobs: dict[tuple[str, ...], list[Run]] = {}
    commits = []
    for run in Runs(reader.library).between(number, since):
        if "git commit" in run.text and run.ok:
            commits.append(run)
        elif work := _work_of(run):
            jobs.setdefault(work, []).append(run)
    ranked = sorted(jobs.items(), key=lambda job: (_is_check(job[0]), len(job[1]), job[1][-1].message))[::-1]
    worked: list[Entry] = []
    failing: list[Entry] = []
    errors: dict[str, tuple[int, Entry]] = {}
    failed = [job for job in ranked[most:] if any(run.ok == 0 for run in job[1])][:most]
    for work, runs in ranked[:most] + failed:
        last, is_check = runs[-1], _is_check(work)
        outcome = _outcome(reader, last)
        if outcome and _is_worth_repeating(last, work):
            worth = (1.5 if is_check else 0.8) / (1 + len(worked) / 3)
            worked.append(line(cited(last.message), _command(reader, last), worth))
        failure = last if outcome is False else next((run for run in runs[::-1] if run.ok == 0), None)
        output = reader.text_at(failure.result) if failure else ""
        if failure is None or any(map(output[:300].lower().__contains__, _DECLINED)):
            continue
        later = [run for others in jobs.values() for run in others if run.message > failure.message]
        passed = _passing_repeat(reader, work, later)
        error = error_in(output)
        text = f"{_command(reader, failure, 100)} failed" + (f": {code(error, 200)}" if error else "")
        if passed is None and is_check and _is_left_open(reader, failure, later):
            failing.append(
                line(cited(failure.message), f"{text}. It was not seen to pass.", 1.8 / (1 + len(failing)))
            )
        elif error and error not in errors:
            text += f". Passed at {cited(passed.message)}." if passed else ""
            worth = (1.2 if is_check else 0.9) / (1 + len(errors) / 3)
            errors[error] = failure.message, line(cited(failure.message), text, worth)
    in_order = [entry for _, entry in sorted(errors.values(), key=lambda pair: pair[0])]
    return Commands(worked, _commit_entries(reader, commits[-most:]), in_order, failing, since)


def error_in(output: str) -> str:
    signature = signature_of(_ends_of(output, _FAILURE_END))
    return signature.line if signature else ""


def _is_left_open(reader: Reader, failure: Run, later: list[Run]) -> bool:
    """After `format && lint` has failed, `lint` alone is enough to close it."""
    checks = [(step,) for step in _work_of(failure) if _is_check((step,))]
    return reader.is_within(range(failure.message, reader.session.messages), _ENDING) and not all(
        _passing_repeat(reader, check, later) for check in checks
    )


def _work_of(run: Run) -> tuple[str, ...]:
    """A command that only looks counts if it failed, unless failing is one of its answers."""
    work, looks, *_ = shell.parse(run.text[:_LONGEST_PARSED])
    return work or (looks if run.ok == 0 and not any(step.startswith(_PROBES) for step in looks) else ())


def _is_check(work: tuple[str, ...]) -> bool:
    starts = (
        " ".join(step.split(" ", 3)[:3]) for step in work if not step.startswith((*_CHORES, "git ", "gh "))
    )
    return any(check in start for start in starts for check in _CHECKS)


def _is_worth_repeating(run: Run, work: tuple[str, ...]) -> bool:
    """After `||`, success says nothing."""
    is_chore = all(step.startswith(_CHORES) or step.endswith(("--version", "--help")) for step in work)
    return not (is_chore or "<<" in run.text or "||" in run.text)


def _outcome(reader: Reader, run: Run) -> bool | None:
    """A pipe's status is its filter's, so there the output decides."""
    if not shell.parse(run.text[:_LONGEST_PARSED]).hides_status or run.result is None:
        return None if run.ok is None else bool(run.ok)
    if reports_failure(_ends_of(reader.text_at(run.result))):
        return False
    return True if run.ok else None if run.ok is None or "grep" in run.text else False


def _passing_repeat(reader: Reader, steps: tuple[str, ...], later: Iterable[Run]) -> Run | None:
    work = set(steps)
    repeats = sorted(
        (run for run in later if run.ok and work.issubset(_work_of(run))), key=lambda run: run.message
    )
    return next((run for run in repeats[:3] + repeats[3:][-1:] if _outcome(reader, run)), None)


def _commit_entries(reader: Reader, runs: list[Run]) -> list[Entry]:
    """Git answers a commit with `[branch hash] subject`."""
    entries: list[Entry] = []
    for run in reversed(runs):
        for printed in _ends_of(reader.text_at(run.result)).split("\n"):
            label, closed, subject = printed.partition("] ")
            name = label.rpartition(" ")[2]
            if closed and label[:1] == "[" and len(name) >= 7 and not name.strip("0123456789abcdef"):
                text = f"`{name}` {reader.audience.show(subject[:120])}"
                entries.append(line(cited(run.message), text, 1.3 / (1 + len(entries) / 5)))
    return entries[::-1]


def _command(reader: Reader, run: Run, most: int = 200) -> str:
    text = reader.audience.mask(run.text)
    folder = reader.audience.mask(reader.session.cwd or "")
    text = text.removeprefix(f"cd {folder} && ").replace("\\\n", " ")
    return code(text.replace(f"cd {folder}/", "cd ", 1) if text.startswith("cd ") and folder else text, most)


def _ends_of(output: str, most: int = _OUTPUT_END) -> str:
    if len(output) <= 2 * most:
        return output
    start, end = output[:most], output[-most:]
    return (start.rpartition("\n")[0] or start) + "\n" + end.partition("\n")[2]
