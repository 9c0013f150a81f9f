import random

import pytest

from tests.history import agent, claude, found, indexed, ran

# Model-labelled: a prompt, a command's output and a conclusion, then ways to ask for that session later.
LABELLED = {
    "jwt": (
        (
            "login started failing after refresh token rotation",
            "401 kid not found in JWKS",
            "Fixed by reloading the JWKS cache after rotateKey.",
        ),
        ("why did login fail after we rotated tokens?", "jwks rotaton", "kid not found", "reload key cache"),
    ),
    "cookie": (
        (
            "the refresh cookie is lost in the local callback",
            "Set-Cookie blocked: SameSite=None requires Secure",
            "Use SameSite=Lax on localhost so the login keeps its cookie.",
        ),
        ("cookies getting lost on localhost", "samesite", "how did we keep the cookie in the callback?"),
    ),
    "pool": (
        (
            "the api hangs under load",
            "TimeoutError: QueuePool limit of size 5 overflow 10 reached",
            "A session was never closed, which leaked database connections.",
        ),
        (
            "connection leak in the database",
            "TimeoutError: QueuePool limit of size 20 overflow 0 reached",
            "api hanging",
        ),
    ),
    "refused": (
        (
            "tests cannot reach the database in CI",
            "connection refused: db:5432",
            "Added a health check so that tests wait for postgres to start.",
        ),
        (
            "conection refused",
            "make CI wait for postgres",
            "what was the fix for tests not reaching the database?",
        ),
    ),
    "docker": (
        (
            "the docker image takes ten minutes to build",
            "Step 4/9 : RUN pip install -r requirements.txt",
            "Copy the requirements first, so the layer stays in the cache.",
        ),
        ("slow docker builds", "layer caching requirements", "how did we speed up building the image?"),
    ),
    "flaky": (
        (
            "the invoice test fails about once a day",
            "AssertionError: 2026-03-09 != 2026-03-10",
            "It compared local dates with UTC near midnight. Froze the clock.",
        ),
        ("flaky test around midnight", "freeze the clock", "invoice dates utc"),
    ),
    "rounding": (
        (
            "invoice totals are off by a cent",
            "expected 10.05, got 10.04",
            "Floats rounded down. Amounts are now Decimal with half-up rounding.",
        ),
        ("why were the totals wrong by one cent?", "decimal round", "invoice float"),
    ),
    "migration": (
        (
            "the migration locks the orders table",
            "ERROR: canceling statement due to lock timeout",
            "Create the index concurrently, outside a transaction.",
        ),
        ("adding an index without locking", "lock timeout migrations", "concurently"),
    ),
    "cors": (
        (
            "the browser blocks calls to the api",
            "No 'Access-Control-Allow-Origin' header is present",
            "The preflight request hit the login check. OPTIONS now skips it.",
        ),
        ("Access-Control-Allow-Origin", "preflight blocked by login", "browser cannot call the api"),
    ),
    "memory": (
        (
            "the worker is killed every night",
            "Out of memory: Killed process 4121 (celery)",
            "The export loaded every order at once. It streams rows now.",
        ),
        (
            "Out of memory: Killed process 977 (python)",
            "streaming the orders export",
            "what kills the worker?",
        ),
    ),
}


def test_labelled_questions_find_their_session():
    rng = random.Random(1)
    words = " ".join(text for said, _ in LABELLED.values() for text in said).split()
    for name, ((prompt, output, conclusion), _) in LABELLED.items():
        claude(name, prompt, ran("make test", output), agent(conclusion))
    # It holds every word of every other session, many times over.
    claude(
        "huge", "tidy up", *(ran(f"cat {number}", " ".join(rng.choices(words, k=3))) for number in range(600))
    )
    library = indexed()
    ranks = {
        question: [*found(question, library=library), name].index(name)
        for name, (_, questions) in LABELLED.items()
        for question in questions
    }
    assert sum(rank == 0 for rank in ranks.values()) >= 0.85 * len(ranks), ranks
    assert max(ranks.values()) < 3, ranks


def test_whole_words_beat_parts_and_exact_beats_close():
    claude("close", "we rotated it", day=3)
    claude("part", "the autorotation", day=2)
    claude("whole", "the rotation", day=1)
    assert found("rotation") == ["whole", "part", "close"]


def test_what_was_said_beats_tool_output():
    claude("output", "look", ran("cat log", "deadlock"), day=1)
    claude("said", "there is a deadlock when two workers start together", agent("ok"), agent("done"), day=0)
    assert found("deadlock") == ["said", "output"]


def test_recency_breaks_ties():
    for day in (2, 0, 1):
        claude(f"day{day}", "same words", day=day)
    assert found("same words") == ["day2", "day1", "day0"]


def test_a_huge_session_does_not_win_by_size():
    claude("huge", "tidy up", *(ran(f"cat {number}", "the build cache was warm") for number in range(500)))
    claude("small", "why is the build cache cold", agent("The build cache key held the time."))
    assert found("build cache")[0] == "small"


@pytest.mark.parametrize(
    ("when", "first"), [("in March", "march"), ("in June 2026", "june"), ("on 12 March", "march")]
)
def test_a_question_that_names_a_time_favours_it(when, first):
    claude("march", "the deploy broke", day=0)
    claude("june", "the deploy broke", day=100)
    claude("july", "the deploy broke", day=130)
    assert found(f"why did the deploy break {when}")[0] == first
