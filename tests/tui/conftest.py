import time
from datetime import datetime

import pytest

from dejatui.text import labels
from tests.tui.history import NOW, History
from tests.tui.programs import Programs


@pytest.fixture(autouse=True)
def frozen_clock(home, monkeypatch):
    class Frozen(datetime):
        @classmethod
        def now(cls, tz=None):
            return NOW.replace(tzinfo=tz)

    time.tzset()
    monkeypatch.setattr(labels, "datetime", Frozen)


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    return Programs(tmp_path / "bin", monkeypatch)


@pytest.fixture
def history(home):
    return History(home)


@pytest.fixture
def small_history(history):
    history.session(
        "Login fails after token rotation",
        {"user": "login fails after refresh token rotation"},
        {"run": "pytest -q", "exit": 1, "output": "collected 9 items\nKeyError: kid mismatch"},
        {"edit": "src/jwks.py", "diff": "-return keys[kid]\n+return keys.get(kid)"},
        {"agent": "## Cause\n\nThe cache was **stale** after rotation:\n\n- reload it\n- then `retry`"},
        {"user": "thanks, ship it"},
        {"agent": "Shipped."},
    )
    history.session(
        "Cookie lost in the callback",
        {"user": "the refresh cookie never arrives"},
        {"agent": "SameSite needs Secure."},
        agent="codex",
        folder="/work/web",
    )
    history.session("日本語の商品名 🍵", {"user": "商品名が切れる [/bold] [red]"}, {"agent": "Fixed."})
    return history
