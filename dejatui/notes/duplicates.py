"""Notes that say the same thing in nearly the same words.

Likeness alone would merge "retry three times" with "retry five times", so the words must agree as well.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from dejatui.index.notes.note import Note
from dejatui.index.term_schema import words_of
from dejatui.index.terms import stems
from dejatui.text.fold import fold

_LIKENESS = 85
_MOST_ADDED = 2
_SHORTEST_MISSPELT = 6
_FILLERS = frozenset({"a", "an", "the", "is", "are", "be", "that", "please", "always", "we", "you", "it"})
_SYNONYMS = {
    "repository": "repo",
    "configuration": "config",
    "database": "db",
    "environment": "env",
    "directory": "folder",
    "production": "prod",
    "application": "app",
    "should": "must",
    **dict.fromkeys(("at", "for", "on", "within"), "in"),
}
_TURNING_WORDS = """
    no not never t cannot without avoid stop except unless only dont instead longer less more if
    rarely seldom sometimes formerly previously
    zero one two three four five six seven eight nine ten twice half
"""
_TURNING = frozenset(stems(_TURNING_WORDS.split()))
"""Adding one of these changes what a sentence says."""
_SIGNS = "<>=+#!~*"


class _Wording(NamedTuple):
    note: Note
    text: str
    stems: list[str]
    fixed: tuple[str, ...]
    """What must be the same to the letter: numbers, single letters, flags, negations and operators."""


def near_duplicates(notes: Sequence[Note]) -> Iterator[tuple[Note, Note]]:
    """Each with the note that says all that it does. Those of different projects are never compared."""
    wordings = sorted(map(_wording, notes), key=_precedence)
    commonness = Counter(stem for wording in wordings for stem in set(wording.stems))
    kept: dict[tuple[object, ...], list[_Wording]] = {}
    for wording in wordings:
        group = wording.note.project, wording.fixed
        # With one misspelling at most, a note that covers this one holds one of these two words.
        rarest = sorted(set(wording.stems), key=lambda stem: (commonness[stem], stem))[:2]
        others = [other for stem in rarest for other in kept.get((group, stem), ())]
        texts = [other.text for other in others]
        alike = process.extract(wording.text, texts, scorer=fuzz.ratio, score_cutoff=_LIKENESS, limit=None)
        if survivor := next(
            (others[place] for _, _, place in alike if _covers(others[place], wording)), None
        ):
            yield wording.note, survivor.note
        else:
            for stem in set(wording.stems):
                kept.setdefault((group, stem), []).append(wording)


def _wording(note: Note) -> _Wording:
    folded = fold(note.text)
    words = [_SYNONYMS.get(word, word) for word in words_of(folded) if word not in _FILLERS]
    stemmed = stems(words)
    fixed = [stem for stem in stemmed if stem in _TURNING or not stem.isalpha() or len(stem) == 1]
    flags = [
        piece.rstrip(".,;:") for piece in note.text.replace("`", " ").split() if piece[0] == "-" != piece
    ]
    signs = [sign for sign in folded.rstrip("!") if sign in _SIGNS]
    return _Wording(note, " ".join(words), stemmed, (*fixed, *flags, *signs))


def _precedence(wording: _Wording) -> tuple[object, ...]:
    note = wording.note
    return -len(wording.stems), note.origin != "user", -note.confidence, note.created, note.id


def _covers(longer: _Wording, shorter: _Wording) -> bool:
    """Whether it has the other's words in their order, but for one misspelling."""
    if shorter.note.origin == "user" != longer.note.origin:
        return False
    if len(longer.stems) == len(shorter.stems):
        places = [place for place, stem in enumerate(longer.stems) if stem != shorter.stems[place]]
        pairs = [(longer.text.split()[place], shorter.text.split()[place]) for place in places]
        return not pairs or (len(pairs) == 1 and _is_misspelling(*pairs[0]))
    remaining = iter(longer.stems)
    return len(longer.stems) - len(shorter.stems) <= _MOST_ADDED and all(
        one in remaining for one in shorter.stems
    )


def _is_misspelling(one: str, other: str) -> bool:
    """Two letters swapped, or one dropped from inside. Other edits too often make another name."""
    dropped = len(one) != len(other) and (one[0], one[-1]) == (other[0], other[-1])
    slip = dropped or sorted(one) == sorted(other)
    return slip and min(len(one), len(other)) >= _SHORTEST_MISSPELT and OSA.distance(one, other) == 1
