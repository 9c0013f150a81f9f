"""What the hooks put in an agent's context, beside replaying the history and beside grep."""

import shutil
import sys
from collections import Counter
from pathlib import Path

from benchmarks.bench import Home, report
from benchmarks.make_chains import Chain, write_chains
from dejatui.index.library import Library
from dejatui.index.scope import Condition
from dejatui.index.updates.freshen import freshen
from dejatui.recall.automatic import Occasion, Recall

CHAINS = 40
_BYTES_PER_TOKEN = 4


def measure(work: Path, seed: int) -> None:
    shutil.rmtree(work / "context", ignore_errors=True)
    home = Home(work / "context/home", work / "context/scratch")
    chains = write_chains(home.history, CHAINS, seed)
    home.enter()
    library = Library()
    freshen(library, wait=True)
    report_on(library, chains)


def report_on(library: Library, chains: list[Chain]) -> None:
    tokens, found = Counter(), Counter()
    for chain in chains:
        opening = _hook(library, chain, None, session=chain.folder)
        arms = {
            "replaying the history": _replay(library, chain),
            "grep for the subject": _grep(chain),
            "the opening digest alone": opening,
            "the digest and the prompt's recall": opening + _hook(library, chain, chain.task, chain.folder),
        }
        for arm, text in arms.items():
            tokens[arm] += len(text.encode()) / _BYTES_PER_TOKEN / len(chains)
            found[arm] += sum(fact in text for fact in chain.facts) / len(chain.facts) / len(chains)
    replay, *_, ours = tokens
    for arm in tokens:
        measured = (
            f"{found[arm]:.1%} of facts, {tokens[arm]:,.0f} tokens, 1/{tokens[replay] / tokens[arm]:.0f}"
        )
        met = found[arm] >= 0.95 and tokens[replay] / tokens[arm] >= 120
        report(f"Context by {arm}", measured, *(("95%, 1/120", met) if arm == ours else ()))

    prompts = [(chain, prompt) for chain in chains for prompt in chain.unrelated]
    answered = [prompt for chain, prompt in prompts if _hook(library, chain, prompt)]
    silence = 1 - len(answered) / len(prompts)
    report(f"Silence on {len(prompts)} unrelated prompts", f"{silence:.1%}", "98%", silence >= 0.98)
    for prompt, times in Counter(answered).most_common(5):
        print(f"not silent, {times} times: {prompt}", file=sys.stderr)


def _hook(library: Library, chain: Chain, prompt: str | None, session: str = "") -> str:
    recall = Recall(library, Occasion(chain.folder, session, "", False))
    if prompt is None:
        recall.add_digest()
    else:
        recall.add_matches(prompt)
    return recall.deliver()


def _replay(library: Library, chain: Chain) -> str:
    """The messages' text alone, which is under a third of the files."""
    sessions = library.catalog.stored(Condition("project_path", chain.folder))
    return "\n".join(
        message.text for one in sessions for _, message in library.transcript(one.number).between()
    )


def _grep(chain: Chain) -> str:
    """The transcripts' lines that hold both words of the subject, in any case."""
    lines = (line for path in chain.transcripts for line in path.read_text().split("\n"))
    return "\n".join(line for line in lines if all(word in line.lower() for word in chain.subject.split()))
