"""The commands that succeeded for a purpose, which is named in them or in what was said before them."""

import os
from bisect import insort
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from dejatui.errors import Cancelled, UsageError
from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.queries.kin import owner_of
from dejatui.index.queries.runs import EVERYONE, Run, Runs, of_project
from dejatui.index.queries.speeches import thinking_aside
from dejatui.index.reading_commands import READERS
from dejatui.index.term_schema import TITLE, words_of
from dejatui.model import Session
from dejatui.remedies import shell
from dejatui.search.english import STOP_WORDS
from dejatui.search.variants import forms_of
from dejatui.text.fold import fold
from dejatui.text.sanitise import one_line, sanitise

_MOST_WORDS = 16
_LEADS, _LEADS_BESIDE_NAMED = 24, 6
"""How many prompts and replies are followed, the best first. Fewer, if some command has the words."""
_REACH = 40
"""In messages, thinking aside. What was run later than this had other reasons."""
_COMMANDS_PER_LEAD = 3
_SESSIONS_PROBED = 4
_FILLERS = STOP_WORDS - {"up", "down", "all"} | {"run", "command", "use"}
_SHORTEST_PART = 4
_HANDLERS = frozenset(
    """
    gofmt goimports gofumpt rustfmt prettier eslint biome black isort ruff flake8 pylint mypy clang-format
    shfmt shellcheck rubocop git rm mv cp mkdir touch chmod ln sed cat echo printf tee
    """.split()  # noqa: SIM905
)
"""Programs that treat all files alike, so that a file's name says nothing of what they were run for."""
_ANNOUNCING = ("Now ", "Now,", "Next", "Let me ", "Let's ", "I'll ", "I will ")


class Recipe(NamedTuple):
    command: str
    runs: int
    time: int
    session: Session
    source: Session
    """Whose transcript has the last run: the session itself, or a subagent of it."""
    message: int
    said: str | None
    """The line of a prompt or reply that led to it, where the command itself lacks the words."""


class Recipes(NamedTuple):
    found: list[Recipe]
    total: int
    elsewhere: bool
    """Other projects have matches."""
    widened: bool
    """The folder that the user stands in has no sessions, so all projects were searched."""


class _Use(NamedTuple):
    run: Run
    times: int = 1
    said: str | None = None


def find_recipes(
    library: Library,
    text: str,
    limit: int | None,
    project: str | None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Recipes:
    """Most used first. `project` is None for all of them, and empty for the one the user stands in."""
    runs = Runs(library)
    purpose = _Purpose(library, runs, text, is_cancelled)
    sessions = runs.sessions(of_project(project or ".")) if project is not None else []
    widened = project == "" and not sessions
    is_narrow = project is not None and not widened
    uses = purpose.uses(sessions if is_narrow else runs.sessions(EVERYONE), every_lead=limit is None)
    groups: dict[tuple[str, ...], list[_Use]] = {}
    for use in uses:
        line = shell.parse(use.run.text)
        groups.setdefault(line.work or line.looks, []).append(use)
    # Outputs are read only for as many groups as could still be among the best.
    ranked = sorted(groups.values(), key=_rank)
    best: list[list[_Use]] = []
    total = len(ranked)
    for group in ranked:
        if len(best) == limit and (not best or _rank(best[-1]) <= _rank(group)):
            break
        if credible := [use for use in group if _is_credible(runs, use.run)]:
            insort(best, credible, key=_rank)
            del best[len(best) if limit is None else limit :]
        else:
            total -= 1
    found = [recipe for group in best if (recipe := _recipe(runs, group))]

    elsewhere = is_narrow and purpose.is_met_outside(sessions, thoroughly=not total)
    return Recipes(found, total, elsewhere, widened)


def _rank(group: list[_Use]) -> tuple[bool, int, bool, int]:
    does_work = bool(shell.parse(group[0].run.text).work)
    last = max(use.run.time for use in group)
    return not does_work, -sum(use.times for use in group), group[0].said is not None, -last


def _is_credible(runs: Runs, run: Run) -> bool:
    """`make | tail` exits with 0 whatever `make` did, so its output has to bear the success out."""
    line = shell.parse(run.text)
    if not line.hides_status:
        return True
    from dejatui.remedies.outcome import shown_outcome

    shown = shown_outcome(line, runs.text_at(run.session, run.result), line.work[-1:])
    # Starting is all that is asked of a server.
    return line.in_background if shown is None else shown


def _recipe(runs: Runs, group: list[_Use]) -> Recipe | None:
    """In its commonest spelling."""
    spellings: Counter[str] = Counter()
    for use in group:
        spellings[use.run.text] += use.times
    command = min(spellings, key=lambda text: (-spellings[text], len(text)))
    run, _, said = max(group, key=lambda use: (use.run.time, use.run.message))
    source = runs.view.catalog.get(run.session)
    return source and Recipe(
        command, spellings.total(), run.time, owner_of(runs.view.catalog, source), source, run.message, said
    )


class _Purpose:
    def __init__(self, library: Library, runs: Runs, text: str, is_cancelled: Callable[[], bool]) -> None:
        self._terms, self._runs, self._is_cancelled = library.terms, runs, is_cancelled
        typed = list(dict.fromkeys(words_of(fold(sanitise(text)))))
        words = [word for word in typed if word not in _FILLERS] or typed
        if not 0 < len(words) <= _MOST_WORDS:
            raise UsageError(
                f'Say what the command is for in 1 to {_MOST_WORDS} words, as in "run the tests".'
            )
        self._words = [frozenset({word, *forms_of(self._terms, word)}) for word in words]
        self._matches = [terms.best_of(list(map(terms.word, sorted(forms)))) for forms in self._words]

    def uses(self, sessions: Collection[int], *, every_lead: bool = False) -> Iterator[_Use]:
        """Each run is in one of them at most."""
        counted: set[object] = set()
        for use in self._candidates(sessions, every_lead):
            run = use.run
            holder = self._runs.origin(run.session) if run.replayed else run.session
            if holder is not None and (holder, run.message) not in counted:
                counted.add((holder, run.message))
                yield use

    def is_met_outside(self, sessions: Collection[int], *, thoroughly: bool) -> bool:
        """A few recent sessions settle it for a common purpose, and the term index's best for a rare one."""
        if any(self._named(self._runs.latest_outside(sessions, _SESSIONS_PROBED))):
            return True
        match, here = terms.unscored(terms.all_of(self._matches)), [terms.in_sessions(sessions)]
        for roles in (terms.in_roles(["command"]), terms.in_roles(["user", "assistant"])):
            likely = self._terms.best(terms.restricted(match, [roles], here), _SESSIONS_PROBED)
            if any(any(self.uses([number])) for number in {passage.session for passage in likely}):
                return True
        return thoroughly and any(self.uses(set(self._runs.sessions(EVERYONE)).difference(sessions)))

    def _candidates(self, sessions: Collection[int], every_lead: bool) -> Iterator[_Use]:
        leads = _LEADS
        for use in self._named(sessions):
            leads = _LEADS_BESIDE_NAMED if shell.parse(use.run.text).work else leads
            yield use
        yield from self._led_to(sessions, None if every_lead else leads)

    def _named(self, sessions: Collection[int]) -> Iterator[_Use]:
        roots = [os.path.commonprefix(list(forms)) for forms in self._words]  # noqa: RUF071
        names_reader = any(_lacking(self._words, (one.split()[0],)) != self._words for one in READERS)
        successes = self._runs.successes(sessions, roots, with_readers=names_reader)
        return (_Use(*one) for one in successes if self._is_named(one[0].text))

    def _is_named(self, command: str) -> bool:
        """One that only looks must be asked for by its own name."""
        line = shell.parse(command)
        if line.work:
            return not _lacking(self._words, line.work)
        programs = tuple(" ".join(step.split()[: 1 + step.startswith("git ")]) for step in line.looks[:1])
        return len(_lacking(self._words, programs)) < len(self._words) and not _lacking(
            self._words, line.looks
        )

    def _led_to(self, sessions: Collection[int], most: int | None) -> Iterator[_Use]:
        within, without = [terms.in_roles(["user", "assistant"])], [terms.withdrawn()]
        if len(others := self._runs.others(sessions)) < len(sessions):
            without.append(terms.in_sessions(others))
        else:
            within.append(terms.in_sessions(sessions))
        leads: dict[tuple[int, int], None] = {}
        for join in (terms.all_of, terms.any_of)[: len(self._words)]:
            if most is None or len(leads) < most:
                match = terms.restricted(join(self._matches), within, without)
                best = self._terms.best(match, most or sum(self._terms.counts(match).values()))
                leads |= dict.fromkeys((one.session, one.position) for one in best if one.position < TITLE)
        for session, position in list(leads)[:most]:
            if self._is_cancelled():
                raise Cancelled
            yield from self._following(session, position)

    def _following(self, session: int, position: int) -> list[_Use]:
        """A prompt leads to what is run before the next prompt, and a reply to what is run straight after."""
        parts = thinking_aside(self._runs.view.parts(session), position, _REACH)
        _, lead = next(parts, (0, b""))
        if not lead:
            return []
        sentences = blocks.text_of(lead).replace(". ", ".\n").replace("! ", "!\n").split("\n")
        if blocks.role_of(lead) == "assistant":
            # In "Lint passes. Now the tests.", only the end is about what comes next.
            turns = [place for place, one in enumerate(sentences) if one.startswith(_ANNOUNCING)]
            sentences = sentences[turns[-1] if turns else 0 :]
        held = set(words_of(fold(" ".join(sentences))))
        missing = [forms for forms in self._words if forms.isdisjoint(held)]
        if len(missing) == len(self._words):
            return []
        ends = ("user", blocks.role_of(lead))
        stop = position
        for at, part in parts:
            if blocks.role_of(part) in ends:
                break
            stop = at + 1
        fitting = [
            (len(_lacking(self._words, work)), run)
            for run in self._runs.between(session, position, stop)
            if run.ok and (work := shell.parse(run.text).work) and not _lacking(missing, work)
        ]
        # Where one command has more of the words than the others, that is the one that was meant.
        fewest = min((lacks for lacks, _ in fitting), default=0)
        meant = [run for lacks, run in fitting if lacks == fewest > 0][:_COMMANDS_PER_LEAD]
        return [_Use(run, 1, self._most_telling(sentences)) for run in meant]

    def _most_telling(self, sentences: list[str]) -> str:
        def words_held(sentence: str) -> int:
            folded = fold(sentence)
            return sum(any(form in folded for form in forms) for forms in self._words)

        return one_line(max(sentences, key=words_held))[:200]


def _lacking(sought: list[frozenset[str]], steps: tuple[str, ...]) -> list[frozenset[str]]:
    """A word may be part of a program's name, as in `pytest`."""
    held, names, handled = _words_and_programs(steps)
    for program, files in handled:
        if any(program in forms for forms in sought):
            held = held | files
    return [
        forms
        for forms in sought
        if forms.isdisjoint(held) and not any(len(form) >= _SHORTEST_PART and form in names for form in forms)
    ]


@lru_cache(1024)
def _words_and_programs(steps: tuple[str, ...]) -> tuple[set[str], str, list[tuple[str, set[str]]]]:
    """Without here-documents and commit messages, which may be about anything.

    `gofmt -w a_test.go` runs no test, so the words of such files come apart, each with their program.
    """
    heads = [fold(step.partition("\n")[0]) for step in steps]
    heads = [
        head.replace(" -am ", " -m ").partition(" -m ")[0] if head.startswith("git ") else head
        for head in heads
    ]
    names, handled = [], []
    for place, head in enumerate(heads):
        program = [word.rpartition("/")[2] for word in _program_of(head)]
        names += program
        if program and program[-1] in _HANDLERS:
            handled.append((program[-1], set(words_of(head))))
            heads[place] = " ".join(word for word in head.split() if "/" not in word and "." not in word)
    return set(words_of(" ".join(heads + names))), " ".join(names), handled


def _program_of(step: str) -> list[str]:
    """With what a launcher such as `npx` or `python -m` is asked to start."""
    words = step.split()[:3]
    return words[: 3 if words[1:2] in (["-m"], ["run"], ["exec"]) else 2 if words[:1] == ["npx"] else 1]
