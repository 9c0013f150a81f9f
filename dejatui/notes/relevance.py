"""The notes that a prompt is about, with enough in common to be worth an agent's attention unasked."""

from collections.abc import Callable, Iterator
from itertools import islice

from dejatui.index.notes.note import Note
from dejatui.index.term_schema import words_of
from dejatui.index.terms import stems
from dejatui.notes.hunting import NoteHunt, hunts_over
from dejatui.notes.notebook import Notebook, Selection
from dejatui.search.close import close_candidates
from dejatui.search.english import STOP_WORDS
from dejatui.search.query import Term
from dejatui.search.variants import forms_of
from dejatui.text.fold import cjk_in_pairs, fold, is_cjk
from dejatui.text.sanitise import sanitise

_LONGEST_TEXT, _MOST_WORDS, _MOST_SOUGHT = 4000, 60, 8
_HITS_WEIGHED = 20
_START = 4
"""The letters that the forms of a word have in common, as a rule."""
_ASKING = frozenset({"please", "help", "need", "want", "let", "lets", "make", "use", "get", "know", "tell"})


def strong_matches(
    notebook: Notebook, selection: Selection, text: str, says_little: Callable[[str], bool]
) -> Iterator[Note]:
    asked = _ideas(sanitise(text[:_LONGEST_TEXT]))
    words = list(asked.values())[:_MOST_WORDS]
    telling = {idea for idea, word in asked.items() if not says_little(word)}
    if not telling:
        return
    starts = [word[:_START] for word in words]
    strong: dict[str, tuple[int, Note]] = {}
    for hunt in hunts_over(notebook, selection, selection.holds, lambda: False, starts):
        # Most words of a prompt are in no note, and looking for each as a typo would cost an import.
        known = {word: count for word in words if (count := _frequency(hunt, word))}
        rarest = (
            sorted(known, key=known.__getitem__)[:_MOST_SOUGHT] if len(known) >= min(2, len(words)) else []
        )
        numbers = (one.session.number for one in close_candidates(hunt, list(map(Term, rarest))))
        for note in filter(None, map(hunt.notes.note, islice(numbers, _HITS_WEIGHED))):
            held = _ideas(note.text)
            common = asked.keys() & {*held, *_ideas(" ".join(note.triggers))}
            if common & telling and _is_strong(len(common), len(asked), len(held)):
                strong.setdefault(note.id, (len(common), note))
    yield from (note for _, note in sorted(strong.values(), key=lambda pair: -pair[0]))


def _is_strong(common: int, asked: int, held: int) -> bool:
    """The words in common must be much of the prompt, or much of the note."""
    if common < 2:
        return common == asked
    share = common / min(asked, max(held, 1))
    return share >= (0.5 if common == 2 else 0.35)


def _frequency(hunt: NoteHunt, word: str) -> int:
    terms = hunt.terms
    if is_cjk(word[0]):
        return min(map(terms.frequency, word))
    return terms.frequency(word) or sum(map(terms.frequency, forms_of(terms, word)))


def _ideas(text: str) -> dict[str, str]:
    """Its telling words, by their stems. Chinese, Japanese and Korean count in overlapping pairs."""
    words = words_of(fold(text))
    pairs = ["".join(parts) for parts in cjk_in_pairs(words) if len(parts) > 1]
    telling = [word for word in words if len(word) > 1 and word not in STOP_WORDS and word not in _ASKING]
    return dict(zip(stems(telling), telling, strict=True)) | {pair: pair for pair in pairs}
