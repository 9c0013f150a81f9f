"""The sweep: decay, merge, promote and archive. It deletes nothing, and each run can be undone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.index.notes import sweeps as note_sweeps
from dejatui.index.notes.note import DAY, FADED, MOST_RELATED, MOST_TRIGGERS, Note, now, revised
from dejatui.index.notes.store import writing_notes
from dejatui.index.notes.sweeps import Change, Sweep
from dejatui.notes.duplicates import near_duplicates
from dejatui.notes.memory_edits import rewrite_entries
from dejatui.notes.notebook import Notebook, Selection
from dejatui.notes.refreshing import editing

ACTIONS = ("decayed", "promoted", "demoted", "merged", "absorbed", "archived")

_SUCCESSES_TO_PROMOTE, _PROMOTED_FROM, _DEMOTED_BELOW = 2, 0.8, 0.4
_LEAST_DECAY = 0.005
_TEAM_PATIENCE = 365 * DAY
"""Others may be using a team's note, and that is not known here."""
_SWEPT = ("state", "confidence", "weighed", "merged_into", "triggers", "related")
_YIELDING = ("state", "confidence", "merged_into")


class Step(NamedTuple):
    action: str
    before: Note
    after: Note


class Outcome(NamedTuple):
    steps: list[Step]
    sweep: int | None = None
    """Its number in the log. None for a dry run."""
    suggested: Sequence[Step] = ()
    """For the team's file, which was not to be edited."""
    changed_since: int = 0
    """Notes that an undo left as they are, in whole or part, since they were changed after the sweep."""


def reflect(library: Library, folder: str, *, dry_run: bool = False, apply: bool = False) -> Outcome:
    """Over the personal notes of every project, and this folder's MEMORY.md if `apply`."""
    if dry_run:
        return _plan(Notebook(library, folder), apply)
    with editing(library, folder) as notebook:
        assert notebook.place
        outcome, checkout = _plan(notebook, apply), notebook.place.checkout
        with writing_notes(library.folders) as writer:
            sweep = note_sweeps.log_sweep(
                writer.db, now(), (_change(step, checkout) for step in outcome.steps)
            )
            writer.merge(_stored(notebook, step) for step in outcome.steps if not step.after.shared)
            if edited := [step.after for step in outcome.steps if step.after.shared]:
                rewrite_entries(checkout, edited)
    return outcome._replace(sweep=sweep)


def undo_reflection(library: Library, *, dry_run: bool = False) -> Outcome:
    """Of the latest sweep that changed anything and still stands."""
    if dry_run:
        return _plan_undo(Notebook(library, None))[0]
    with editing(library, None) as notebook:
        outcome, edits = _plan_undo(notebook)
        assert outcome.sweep
        with writing_notes(library.folders) as writer:
            note_sweeps.mark_undone(writer.db, outcome.sweep, now())
            writer.merge(_stored(notebook, step) for step in outcome.steps if not step.after.shared)
            for checkout, notes in edits.items():
                rewrite_entries(checkout, notes)
    return outcome


def past_sweeps(library: Library) -> list[Sweep]:
    return note_sweeps.sweeps(library.db)


def team_steps(notebook: Notebook) -> list[Step]:
    """The entries of MEMORY.md that could be struck out."""
    moment, notes = now(), notebook.notes(notebook.here._replace(personal=False))
    repeats = {
        note.id: Step("merged", note, note._replace(state="archived", merged_into=survivor.id))
        for note, survivor in near_duplicates(notes)
        if set(note.triggers) <= set(survivor.triggers)
    }
    faded = [
        Step("archived", note, note._replace(state="archived"))
        for note in notes
        if note.id not in repeats
        and note.confidence_at(moment) < FADED
        and moment - note.weighed > _TEAM_PATIENCE
    ]
    return [*repeats.values(), *faded]


def personal_steps(notebook: Notebook, selection: Selection) -> list[Step]:
    moment = now()
    own = {note.id for note in notebook.own_notes()}
    before = {note.id: note for note in notebook.notes(selection._replace(team=False)) if note.id in own}
    after = {note.id: _decayed(note, moment) for note in before.values()}
    actions = dict.fromkeys(before, "decayed")
    for note, survivor in list(near_duplicates(list(after.values()))):
        if joined := _absorbing(after[survivor.id], note, moment):
            after[survivor.id], actions[survivor.id] = joined, "absorbed"
            after[note.id] = note._replace(state="archived", merged_into=survivor.id)
            actions[note.id] = "merged"
    for note_id, action, state in list(_regraded(list(after.values()))):
        after[note_id], actions[note_id] = after[note_id]._replace(state=state), action
    steps = [Step(actions[key], note, after[key]) for key, note in before.items() if after[key] != note]
    return sorted(steps, key=lambda step: -ACTIONS.index(step.action))


def _plan(notebook: Notebook, apply: bool) -> Outcome:
    personal, team = personal_steps(notebook, Selection(None)), team_steps(notebook)
    return Outcome(team + personal) if apply else Outcome(personal, suggested=team)


def _decayed(note: Note, moment: int) -> Note:
    confidence = round(note.confidence_at(moment), 4)
    if note.confidence - confidence < _LEAST_DECAY and (confidence < FADED) == (note.confidence < FADED):
        return note
    return note._replace(confidence=confidence, weighed=moment)


def _absorbing(survivor: Note, repeat: Note, moment: int) -> Note | None:
    """None if a trigger would be lost."""
    triggers = tuple(dict.fromkeys(survivor.triggers + repeat.triggers))
    related = tuple(one for one in dict.fromkeys(survivor.related + repeat.related) if one != survivor.id)
    if len(triggers) > MOST_TRIGGERS:
        return None
    stronger = max(survivor, repeat, key=lambda note: note.confidence_at(moment))
    return survivor._replace(
        triggers=triggers,
        related=related[:MOST_RELATED],
        confidence=stronger.confidence,
        weighed=stronger.weighed,
    )


def _regraded(notes: list[Note]) -> Iterator[tuple[str, str, str]]:
    """Ids, actions and new states."""
    for note in notes:
        successes = sum(use.kind == "success" for use in note.uses)
        if note.is_live and note.confidence < FADED:
            yield note.id, "archived", "archived"
        elif note.state == "promoted" and note.confidence < _DEMOTED_BELOW:
            yield note.id, "demoted", "active"
        elif (
            note.state == "active"
            and successes >= _SUCCESSES_TO_PROMOTE
            and note.confidence >= _PROMOTED_FROM
        ):
            yield note.id, "promoted", "promoted"


def _change(step: Step, checkout: str) -> Change:
    names = ("state",) if step.after.shared else _SWEPT
    pairs = {name: (getattr(step.before, name), getattr(step.after, name)) for name in names}
    fields = {name: (old, new) for name, (old, new) in pairs.items() if old != new}
    return Change(step.after.id, step.action, fields, checkout if step.after.shared else "")


def _stored(notebook: Notebook, step: Step) -> Note:
    """The archive's own record with the step's changes, since the note on show may be masked further."""
    own = notebook.own(step.after.id)
    assert own
    changes = {name: getattr(step.after, name) for name in _SWEPT}
    swept = revised(
        own, **{name: value for name, value in changes.items() if value != getattr(step.before, name)}
    )
    # Stamped only just after what it saw, so that it loses to what a person has done on another machine.
    seen = {name: own.stamps.get(name, 0) for name in _YIELDING}
    stamps = {name: stamp + 1 for name, stamp in seen.items() if swept.stamps.get(name, 0) != stamp}
    return swept._replace(stamps={**swept.stamps, **stamps})


def _plan_undo(notebook: Notebook) -> tuple[Outcome, dict[str, list[Note]]]:
    library = notebook.library
    sweep = next((one for one in past_sweeps(library) if one.counts and not one.undone), None)
    if sweep is None:
        raise DejatuiError("There is no sweep to undo.")
    steps: list[Step] = []
    edits: dict[str, list[Note]] = {}
    changes, changed_since = note_sweeps.changes_of(library.db, sweep.number), 0
    checkouts = {one.checkout: Notebook(library, one.checkout) for one in changes if one.checkout}
    for change in changes:
        note = checkouts[change.checkout].get(change.note) if change.checkout else notebook.own(change.note)
        if note is None or note.shared != bool(change.checkout):
            changed_since += 1
            continue
        standing = {name: old for name, (old, new) in change.fields.items() if getattr(note, name) == new}
        if not {"confidence", "weighed"} & change.fields.keys() <= standing.keys():
            standing = {name: old for name, old in standing.items() if name not in ("confidence", "weighed")}
        changed_since += len(standing) < len(change.fields)
        if standing:
            steps.append(Step(change.action, note, note._replace(**standing)))
        if standing and change.checkout:
            edits.setdefault(change.checkout, []).append(steps[-1].after)
    return Outcome(steps, sweep.number, changed_since=changed_since), edits
