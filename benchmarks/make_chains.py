"""Chains of sessions with facts planted among log noise, and prompts to ask of them. All of it is generated.

A chain is one project's five sessions. Three of them hold a fact about the same subject, each somewhere in
the session and in the mouth of the user, the agent or a failing command. The other two are only noise.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.make_history import World, claude_records, steps

SESSIONS, FACTS, SESSION_BYTES = 5, 3, 350_000

DOMAINS = (
    *("billing", "checkout", "invoice", "avatar", "webhook", "payroll"),
    *("catalog", "shipment", "ledger", "coupon", "tenant", "audit"),
)
PARTS = (
    *("exporter", "scheduler", "importer", "cache", "migration"),
    *("worker", "gateway", "indexer", "uploader", "throttle"),
)

STATEMENTS = {
    "user": (
        "One rule for the {domain} {part}: it must never run without {value} being set.",
        "Heads up, ops told me that the {part} for {domain} has to stay on {value} until spring.",
        "Don't touch {value} when you work on the {domain} {part}s, another team owns that.",
    ),
    "conclusion": (
        "The root cause was in the {domain} {part}: it reused a stale handle, so I replaced it with {value}.",
        "We decided that the {domain} {part} should go through {value} rather than polling.",
        "The {part} that serves {domain} is fine now. Raising {value} to 64 stopped the stalls.",
    ),
    "remark": (
        "Interesting: the {domain} {part} only behaves when {value} is disabled.",
        "I checked, and {value} is what the {domain} {part} reads at boot.",
    ),
    "failure": (
        "FATAL {domain}_{part}: refusing to start, {value} is missing",
        "Error: {domain} {part} exceeded its quota ({value})",
    ),
}
TASKS = (
    "The {domain} {part} is acting up again. Can you take a look?",
    "what did we find out about the {domain} {part}?",
    "Add retries to the {domain} {part}",
    "I want to refactor the {part} for {domain} today, anything I should know first?",
    "{Domain} {part} crashed in staging overnight, please investigate and write a regression test.",
    "continue the work on our {domain} {part}s",
)
UNRELATED = (
    *("continue", "yes, go ahead", "thanks!", "run the tests", "commit and push", "/clear", "undo that"),
    *("fix the lint errors", "open a pull request", "why did that fail?", "make it shorter", "looks good"),
    *("rebase on main and resolve the conflicts", "bump the version and tag a release", "try again"),
    *(
        "add type annotations to this module",
        "write docstrings for the public functions",
        "继续",
        "请运行测试",
    ),
    *(
        "rename the helper so that it says what it does",
        "split this file into two modules",
        "explain this diff",
    ),
    *("add a dark theme to the settings page", "set up a GitHub workflow for releases", "update the README"),
    *(
        "the login button is misaligned on mobile Safari",
        "how do I centre a div?",
        "what time is it in Lima?",
    ),
    *("translate the onboarding email into Portuguese", "write a haiku about autumn", "给首页加一个搜索框"),
    *(
        "convert these timestamps to local time",
        "sort the imports",
        "is this thread safe?",
        "delete dead code",
    ),
    *("can we use a dataclass here instead of a tuple?", "add logging around the socket connection"),
    *("handle the case where the list is empty", "what does this regular expression match?"),
    *("upgrade React to the latest major version", "profile the startup and tell me what is slow"),
    *("generate a Dockerfile with a multi-stage build", "add pagination to the comments endpoint"),
    *("draft a changelog entry for the next release", "check the spelling in the docs folder"),
    *("raise a clearer exception when the argument is None", "replace the loop with a comprehension"),
    *("our Terraform plan wants to recreate the bucket, why?", "support Windows paths in the config loader"),
)


class Chain(NamedTuple):
    folder: str
    subject: str
    task: str
    facts: list[str]
    """The value that each fact turns on. It stands nowhere else."""
    unrelated: list[str]
    transcripts: list[Path]


def write_chains(home: Path, count: int, seed: int) -> list[Chain]:
    world = World(seed, projects=count)
    rng, chains = world.rng, []
    subjects = rng.sample(list(product(DOMAINS, PARTS)), count)
    for project, (domain, part) in zip(world.projects, subjects, strict=True):
        facts = [f"{world.word(2)}_{world.word(3)}" for _ in range(FACTS)]
        transcripts = []
        for age, value in enumerate(rng.sample([*facts, *[None] * (SESSIONS - FACTS)], SESSIONS)):
            voice = rng.choice(list(STATEMENTS))
            fact = value and (
                voice,
                rng.choice(STATEMENTS[voice]).format(domain=domain, part=part, value=value),
            )
            transcripts.append(_write_session(world, home, project, fact, timedelta(days=2 + 9 * age)))
        # Half of a subject is the likeliest way for an unrelated prompt to match.
        near_misses = [
            _task(rng, domain, rng.choice([other for other in PARTS if other != part])),
            _task(rng, rng.choice([other for other in DOMAINS if other != domain]), part),
        ]
        unrelated = [*rng.sample(UNRELATED, 18), *near_misses]
        task = _task(rng, domain, part)
        chains.append(Chain(project["cwd"], f"{domain} {part}", task, facts, unrelated, transcripts))
    return chains


def _task(rng, domain: str, part: str) -> str:
    return rng.choice(TASKS).format(domain=domain, Domain=domain.title(), part=part)


def _write_session(
    world: World, home: Path, project: dict, fact: tuple[str, str] | None, age: timedelta
) -> Path:
    session, story, size = world.uuid(), [], 0
    for kind, step in steps(world, project, session):
        if kind == "user" and size > SESSION_BYTES:
            break
        if kind != "planted":
            story.append((kind, step))
            size += len(json.dumps(claude_records(world, project, session, "", kind, step)))
    if fact:
        _plant(world, story, *fact)
    project["last"], start = None, datetime.now(UTC) - age
    path = home / ".claude/projects" / re.sub(r"\W", "-", project["cwd"]) / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for number, (kind, step) in enumerate(story):
            stamp = f"{start + timedelta(seconds=5 * number):%Y-%m-%dT%H:%M:%S}.000Z"
            for record in claude_records(world, project, session, stamp, kind, step):
                print(json.dumps(record), file=file)
    return path


def _plant(world: World, story: list[tuple[str, dict]], voice: str, fact: str) -> None:
    """Among the sentences or the log lines of a step that is there already, or as a remark of its own."""
    rng, kinds = world.rng, [kind for kind, _ in story]
    if voice == "remark":
        story.insert(rng.randrange(1, len(story)), ("say", {"text": fact}))
    elif voice == "failure":
        step = rng.choice([step for kind, step in story if kind == "run"])
        lines = step["output"].split("\n")
        lines.insert(rng.randrange(len(lines) + 1), fact)
        step |= {"output": "\n".join(lines), "failed": True}
    else:
        ends = [at for at, kind in enumerate([*kinds[1:], "user"]) if kind == "user"]
        places = ends if voice == "conclusion" else [at for at, kind in enumerate(kinds) if kind == "user"]
        step = story[rng.choice(places)][1]
        sentences = re.split(r"(?<=\.) ", step["text"])
        sentences.insert(rng.randrange(len(sentences) + 1), fact)
        step["text"] = " ".join(sentences)
