"""Queries of each kind, drawn from a generated history so that none is tuned to."""

import json
import random
import re
from pathlib import Path

from benchmarks import make_history
from benchmarks.bench import Home


def by_kind(home: Home, each: int, seed: int) -> dict[str, list[str]]:
    rng = random.Random(seed)
    needles = home.truth["needles"]
    sentences = make_history.load_stdlib()[1]

    def planted(*kinds: str) -> list[str]:
        pool = [needle["query"] for needle in needles if needle["kind"] in kinds]
        return rng.choices(pool, k=each)

    def words() -> list[str]:
        """The words of one of the sentences that the history's prose is made of."""
        while len(found := re.findall(r"[a-z]{4,}", rng.choice(sentences).lower())) < 4:
            pass
        return found

    def slip(word: str) -> str:
        at = rng.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    def with_typo() -> str:
        first, second = sorted(words(), key=len)[-2:]
        return f"{first} {slip(second)}"

    def question() -> str:
        one, two, three, four = rng.sample(words(), 4)
        return f"how did we fix the {one} {two} when {three} was {four}?"

    return {
        "rare word": planted("word", "words"),
        "common words": [" ".join(rng.sample(words(), rng.randint(1, 3))) for _ in range(each)],
        "typo": [with_typo() if place % 2 else typo for place, typo in enumerate(planted("typo"))],
        "part of a word": planted("camel-part", "prefix"),
        "question": [question() for _ in range(each)],
        "question without its mark": [question().rstrip("?") for _ in range(each)],
    }


def append_prompt(transcript: Path, text: str) -> None:
    claude = {"type": "user", "message": {"role": "user", "content": text}}
    codex = {"type": "event_msg", "payload": {"type": "user_message", "message": text}}
    with transcript.open("a") as file:
        print(json.dumps(codex if "rollout" in transcript.name else claude), file=file)
