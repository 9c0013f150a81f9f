"""Running functions in other processes. Run as a module, this is one of them.

`multiprocessing` will not do. Forking is not safe once tantivy has threads, a spawned worker runs the
caller's script again, and its pool waits for ever on a worker that was killed halfway through an answer.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")


class WorkerPool(ThreadPoolExecutor):
    """Its threads hand their tasks to processes, and do a task themselves if that fails."""

    def __init__(self, workers: int) -> None:
        # The spare threads have the next task ready while an answer is unpickled.
        super().__init__(2 * workers)
        self._idle: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
        for _ in range(workers):
            self._idle.put(None)

    def submit(self, function: Callable[..., Answer], /, *arguments: Any, **options: Any) -> Future[Answer]:
        return super().submit(self._delegate, partial(function, *arguments, **options))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(cancel_futures=cancel_futures)
        while not self._idle.empty():
            _end(self._idle.get())

    def _delegate(self, task: Callable[[], Answer]) -> Answer:
        question, pickled = pickle.dumps(task), None
        process = self._idle.get()
        try:
            process = process or _start()
            assert process.stdin
            assert process.stdout
            process.stdin.write(question)
            process.stdin.flush()
            pickled = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            _end(process)
            process = None
        finally:
            self._idle.put(process)
        return task() if pickled is None else cast(Answer, pickle.loads(pickled))


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a module in the user's folder from standing in for ours.
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Ctrl-C is for the parent. A worker leaves when its input closes, however the parent ends.
        process_group=0,
    )


def _end(process: subprocess.Popen[bytes] | None) -> None:
    if process:
        with suppress(BrokenPipeError), process:
            process.kill()


def _serve() -> None:
    with open(os.dup(1), "wb") as answers, suppress(EOFError):
        # What a reader prints must not end up among the answers.
        os.dup2(2, 1)
        while True:
            # Pickled twice, so that the parent takes it in one read and this process can go on.
            pickle.dump(pickle.dumps(pickle.load(sys.stdin.buffer)()), answers)
            answers.flush()


if __name__ == "__main__":
    gc.set_threshold(50_000)
    # With few cores, the term index is the slowest stage and must not wait for one.
    os.nice(5)
    _serve()
