import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"
RELOCATING = (
    *("DEJA", "XDG_", "FLATPAK_XDG_", "APPDATA", "LOCALAPPDATA", "USERPROFILE", "VSCODE_"),
    *("AIDER_", "CLAUDE_", "CLINE_", "CODEX_", "CONTINUE_", "COPILOT_", "CRUSH_", "CURSOR_", "DSH_"),
    *("GEMINI_", "GOOSE_", "GROK_", "HERMES_", "KIMI_", "OMP_", "OPENCLAW_", "OPENCODE_", "PI_"),
    *("QWEN_", "VIBE_"),
)
"""How the names begin of the variables that can move a store."""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home folder, with nothing in the environment that could lead to a real one."""
    for name in list(os.environ):
        if name.startswith(RELOCATING) or name in ("NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("DEJATUI_HOME", str(tmp_path / "dejatui"))
    monkeypatch.setenv("TZ", "UTC")
    return folder


@pytest.fixture
def samples():
    """Files that the agents themselves wrote. They are not ours to publish, so they may be absent."""
    if not SAMPLES.is_dir():
        pytest.skip("the sample stores are not beside this checkout")
    return SAMPLES
