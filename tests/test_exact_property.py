"""Exact hits against a scan that shares no code with the index."""

import random
import re
import unicodedata

import pytest

from tests.history import agent, append, claude, found, indexed, lines, ran

_SYLLABLES = [
    "ka",
    "ro",
    "tes",
    "the",
    "ing",
    "con",
    "a",
    "e1",
    "f0",
    "42",
    "é",
    "ß",
    "Ж",
    "пр",
    "库",
    "连",
    "の",
    "한",
    "Ａ",
]
_JOINS = [" ", " ", " ", " ", "\n", "_", ".", "/", "-", "(", ") ", ", ", "? ", " → ", "=", "'"]


def plain(text):
    letters = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", "".join(one for one in letters if not unicodedata.combining(one)))


def sentence(rng):
    words = ("".join(rng.choices(_SYLLABLES, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 25)))
    return "".join(
        (word.title() if rng.random() < 0.2 else word) + rng.choice(_JOINS) for word in words
    ).strip()


def stretch(rng, text, longest):
    start = rng.randrange(len(text))
    return text[start : start + rng.randint(1, longest)]


@pytest.mark.parametrize("seed", range(4))
def test_exact_hits_equal_a_scan_for_any_stretch_of_text(seed):
    rng = random.Random(seed)
    sessions = {
        f"s{number}": [sentence(rng) for _ in range(rng.choice([3, 10, 150]))] for number in range(30)
    }
    paths = {
        name: claude(name, said[0], ran("ls", said[1]), *map(agent, said[2:-1]))
        for name, said in sessions.items()
    }
    indexed()
    # The last messages come by a small update, which adds to the vocabulary in another way.
    for name, said in sessions.items():
        append(paths[name], lines(agent(said[-1])))
    library = indexed()
    folded = {name: [plain(text) for text in [*said, "ls"]] for name, said in sessions.items()}

    tried = 0
    while tried < 250:
        text = rng.choice(sessions[rng.choice(list(sessions))][-rng.choice([1, 200]) :])
        first = stretch(rng, text, rng.choice([5, 12, 40]))
        if rng.random() < 0.25 and "\n" not in first and first.strip():
            typed, needles = f'"{first}"', [plain(first)]
        else:
            typed = f"{first} {stretch(rng, text, 4) if rng.random() < 0.4 else ''}"
            needles = plain(typed).split()
        if re.search(r"[^\W_]{3}", plain(typed)):
            tried += 1
            scanned = {
                name for name, said in folded.items() if any(all(n in one for n in needles) for one in said)
            }
            assert sorted(found(typed, "exact", library)) == sorted(scanned), typed
