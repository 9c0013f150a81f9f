"""Every reader. Each command imports this, so a reader loads its parser only when asked to read."""

from dejatui.sources import claude, codex
from dejatui.sources.base import Reader

READERS: tuple[Reader, ...] = (claude.READER, codex.READER)
