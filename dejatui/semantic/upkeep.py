"""The process that the TUI's writer starts to embed new messages. Its end frees the model's memory."""

import os
import sys
import threading

from dejatui.index.library import Library
from dejatui.semantic.filling import top_up

_SECONDS = 20


def _leave_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    os.nice(10)
    top_up(Library(), _SECONDS)
