"""Every reader: ours, and those of other packages."""

from functools import cache
from importlib import import_module

from dejatui.sources.base import Reader
from dejatui.sources.plugins import plugin_addresses

BUILT_IN = (
    *("claude", "codex", "opencode", "aider", "gemini", "cursor", "antigravity", "grok", "qwen", "pi"),
    *("copilot", "copilot_vscode", "cline", "roo", "goose", "kimi", "openclaw", "omp", "hermes", "zed"),
    *("deepseek", "crush", "vibe", "droid", "amp", "continue_dev", "custom"),
)
"""Modules of this package that have a `READER`. Every command loads them, so parsers load late."""


def readers() -> dict[str, Reader]:
    """By harness."""
    return load_readers()[0]


def reader_for(harness: str) -> Reader:
    """Without loading the others, if it is ours and named as its module is."""
    if harness in BUILT_IN and not load_readers.cache_info().currsize:
        reader: Reader = import_module(f"dejatui.sources.{harness}").READER
        return reader
    return readers()[harness]


@cache
def load_readers() -> tuple[dict[str, Reader], list[tuple[str, str]]]:
    """With the address of each plug-in that could not be loaded, and why."""
    found, failures = {}, []
    for address in (
        *(f"dejatui.sources.{name}:READER" for name in BUILT_IN),
        *dict.fromkeys(plugin_addresses()),
    ):
        module, _, attribute = address.partition(":")
        try:
            reader = getattr(import_module(module.strip()), attribute.strip())
        except Exception as error:
            failures.append((address, f"loading this reader failed with {type(error).__name__}"))
            continue
        if not isinstance(reader, Reader) or reader.harness in found:
            failures.append((address, "this is not a `Reader`, or its agent already has one"))
        else:
            found[reader.harness] = reader
    return found, failures
