"""Every reader: ours, and those of other packages."""

from functools import cache
from importlib import import_module

from dejatui.sources.base import Reader

BUILT_IN = (
    *("claude", "codex", "opencode", "aider", "gemini", "cursor", "antigravity", "grok", "qwen", "pi"),
    *("copilot", "copilot_vscode", "cline", "roo", "goose", "kimi", "openclaw", "omp", "hermes", "zed"),
    *("deepseek", "crush", "vibe", "droid", "amp", "continue_dev", "custom"),
)
"""Modules of this package that have a `READER`. Every command loads them, so parsers load late."""


@cache
def readers() -> dict[str, Reader]:
    """By harness."""
    found: list[Reader] = []
    for name in BUILT_IN:
        try:
            found.append(import_module(f"dejatui.sources.{name}").READER)
        except Exception:  # TEMPORARY: until every reader has landed
            continue
    return {reader.harness: reader for reader in found}
