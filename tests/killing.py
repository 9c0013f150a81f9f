"""Runs a command and kills it just before its Nth write: `python -m tests.killing N WORDS...`.

With N at 0 it runs to the end, and prints on its last line of stderr how many there were.
"""

import os
import signal
import sys

from dejatui.cli import arguments, output
from dejatui.index.writing import writer

_WRITES = {
    *("execute", "executemany", "executescript", "commit", "wait_merging_threads", "delete_all_documents"),
    *("write", "writelines", "pwrite", "fsync", "replace", "rename", "remove", "unlink", "rmdir", "mkdir"),
}


def main(fatal, words):
    count = 0

    def on_call(_frame, event, function):
        nonlocal count
        if (
            event == "c_call"
            and function.__name__ in _WRITES
            and not isinstance(function.__self__, str | bytes)
        ):
            count += 1
            if count == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    # Commits go by the clock, and would move the points.
    writer.FIRST_COMMIT_SECONDS = 0
    options = arguments.parse(words)
    writer.Writer._report = lambda *_: None
    sys.setprofile(on_call)
    code = output.guarded(lambda: arguments.run_command(options))
    sys.setprofile(None)
    print(count, file=sys.stderr, flush=True)
    os._exit(code)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
