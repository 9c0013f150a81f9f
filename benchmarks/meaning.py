"""The semantic tier: how fast it embeds, what its sidecar weighs, and what it adds to a search."""

import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.bench import Home, median_of, milliseconds, report
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.index.vectors.origins import stamp_of, turns_of
from dejatui.index.vectors.rows import Place, Vectors
from dejatui.index.vectors.sidecar import changing, count_vectors, sidecar_size
from dejatui.search.engine import search
from dejatui.search.query import parse
from dejatui.semantic.choice import LOCAL_MODEL, Choice
from dejatui.semantic.filling import fill, top_up
from dejatui.semantic.passages import passages_of
from dejatui.semantic.switching import plan_for, turn_off, turn_on

EMBEDDING_SECONDS = 10
QUESTIONS = [
    f"{opening} {subject}"
    for opening in ("why did we give up on", "who decided against", "what went wrong with")
    for subject in ("caching credentials", "the nightly import", "paginating invoices", "retrying uploads")
]

_CALLERS_ENVIRONMENT = dict(os.environ)
"""Taken before any home is entered, since a download may need its proxies and certificates."""


def model_folder(work: Path) -> str | None:
    """None, with a row that says so, when the default model cannot be had."""
    program = f"from dejatui.semantic.local import fetch; print(fetch({LOCAL_MODEL!r}, len))"
    environment = _CALLERS_ENVIRONMENT | {"HF_HOME": str(work.resolve() / "huggingface")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    if done.returncode:
        report("Embeddings", "not measured: the model could not be downloaded")
    return done.stdout.strip() or None


def choose(library: Library, model: str) -> Choice:
    return turn_on(library, plan_for(library.folders, model=model), print)


def embed_all(library: Library, model: str) -> None:
    fill(library, choose(library, model), lambda _: None, lambda: None)


def measure(home: Home, programs: Path, seed: int) -> None:
    if not (model := model_folder(home.scratch.parent)):
        return
    home.enter()
    library = Library()
    freshen(library, wait=True)
    try:
        choice = choose(library, model)
        _measure_embedding(library)
        _fill_with_noise(library, choice, seed)
        size = sidecar_size(library.folders) / 1e6
        report("Sidecar", f"{count_vectors(library):,} vectors, {size:.0f} MB")
        _measure_searching(home, library, seed)
    finally:
        turn_off(library.folders)


def _measure_embedding(library: Library) -> None:
    start = time.perf_counter()
    messages = top_up(library, EMBEDDING_SECONDS)
    seconds = time.perf_counter() - start
    report(
        "Embedded a second",
        f"{messages / seconds:.0f} messages, {count_vectors(library) / seconds:.0f} vectors",
    )


def _fill_with_noise(library: Library, choice: Choice, seed: int) -> None:
    """Random vectors take as long to compare as real ones, and far less time to make."""
    vectors, noise = Vectors(library, choice.space, choice.dimensions), np.random.default_rng(seed)
    for session in library.catalog.stored():
        turns = turns_of(library.db, session.number)
        done = vectors.reopen(session.number, {turn.origin for turn in turns})
        places = [
            Place(origin, start, blocks.role_of(part))
            for origin, part in turns
            if origin not in done
            for start, _ in passages_of(blocks.text_of(part))
        ]
        made = noise.standard_normal((len(places), choice.dimensions), np.float32)
        with changing(library.folders):
            vectors.add(places, made, {session.number: stamp_of(session)})


def _measure_searching(home: Home, library: Library, seed: int) -> None:
    def seconds(text: str, meaning: str) -> float:
        start = time.perf_counter()
        search(library, parse(text), meaning=meaning)
        return time.perf_counter() - start

    for text in QUESTIONS:
        seconds(text, "")
    pairs = [(seconds(text, ""), seconds(text, text)) for text in QUESTIONS]
    words, meaning = (milliseconds(statistics.median(times)) for times in zip(*pairs, strict=True))
    report("A question in process: by words; with meaning", f"{words}; {meaning}")
    # The benchmark's own install lacks the `semantic` extra.
    command = [sys.executable, "-m", "dejatui", "search", random.Random(seed).choice(QUESTIONS)]
    words, meaning = (
        milliseconds(median_of(5, lambda flags=flags: home.run([*command, *flags])))
        for flags in (["--no-embed"], [])
    )
    report("The same as a whole process", f"{words}; {meaning}")
