"""The notes that a prompt is about, with enough in common to be worth an agent's attention unasked."""

from collections.abc import Callable, Iterator
from itertools import islice

from dejatui.index import terms
from dejatui.index.notes.note import Note
from dejatui.index.notes.terms import at_least
from dejatui.index.terms import Match, Terms, stems
from dejatui.notes.hunting import NoteHunt, hunts_over
from dejatui.notes.notebook import Notebook, Selection
from dejatui.search.telling import ends_of, most_holding, telling_words, worth_weighing
from dejatui.search.variants import forms_of
from dejatui.text.fold import is_cjk
from dejatui.text.sanitise import sanitise

_MOST_SOUGHT, _HITS_WEIGHED, _CHECKED_UNRANKED = 8, 20, 30
_START = 4
"""The letters that the forms of a word have in common, as a rule."""
_ASKING = frozenset({"please", "help", "need", "want", "let", "lets", "make", "use", "get", "know", "tell"})


def strong_matches(
    notebook: Notebook, selection: Selection, text: str, says_little: Callable[[str], bool]
) -> Iterator[Note]:
    asked = _ideas(sanitise(ends_of(text)))
    words = worth_weighing(list(asked.values()))
    telling = {idea for idea, word in asked.items() if not says_little(word)}
    if not telling:
        return

    def strength(note: Note) -> int:
        held = _ideas(note.text)
        common = asked.keys() & {*held, *_ideas(" ".join(note.triggers))}
        return len(common) if common & telling and _is_strong(len(common), len(asked), len(held)) else 0

    starts = [word[:_START] for word in words]
    strong: dict[str, tuple[int, Note]] = {}
    for hunt in hunts_over(notebook, selection, selection.holds, lambda: False, starts):
        known = {word: count for word in words if (count := _frequency(hunt.terms, word))}
        if len(known) < (least := min(2, len(words))):
            continue
        # Most prompts have a word or two in common with many notes and are about none, so ranking waits.
        several = at_least(least, [_any_form(hunt.terms, word) for word in known])
        found = hunt.terms.best(hunt.in_scope(several), _CHECKED_UNRANKED)
        few = filter(None, (hunt.notes.note(one.session) for one in found))
        if len(found) == _CHECKED_UNRANKED or any(map(strength, few)):
            for note in _ranked(hunt, sorted(known, key=known.__getitem__)[:_MOST_SOUGHT]):
                if common := strength(note):
                    strong.setdefault(note.id, (common, note))
    yield from (note for _, note in sorted(strong.values(), key=lambda pair: -pair[0]))


def _ranked(hunt: NoteHunt, words: list[str]) -> Iterator[Note]:
    from dejatui.search.close import close_candidates
    from dejatui.search.query import Term

    numbers = (one.session.number for one in close_candidates(hunt, list(map(Term, words))))
    return filter(None, map(hunt.notes.note, islice(numbers, _HITS_WEIGHED)))


def _is_strong(common: int, asked: int, held: int) -> bool:
    """The words in common must be much of the prompt, or much of the note."""
    if common < 2:
        return common == asked
    share = common / min(asked, max(held, 1))
    return share >= (0.5 if common == 2 else 0.35)


def _frequency(index: Terms, word: str) -> int:
    """Most words of a prompt are in no note, and looking for each as a typo would cost an import."""
    return most_holding(index, word) or sum(map(index.frequency, forms_of(index, word)))


def _any_form(index: Terms, word: str) -> Match:
    if is_cjk(word[0]):
        return terms.phrase(list(word))
    return terms.any_of(list(map(terms.word, {word, *forms_of(index, word)})))


def _ideas(text: str) -> dict[str, str]:
    """Its telling words, by their stems."""
    words = [word for word in telling_words(text) if word not in _ASKING]
    return dict(zip(stems(words), words, strict=True))
