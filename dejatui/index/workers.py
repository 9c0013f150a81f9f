"""Running functions in other processes. Run as a module, this is one of them.

`multiprocessing` will not do. Forking is not safe once tantivy has threads, a spawned worker runs the
caller's script again, and its pool waits for ever on a worker that was killed halfway through an answer.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

Answer = TypeVar("Answer")


class WorkerPool(ThreadPoolExecutor):
    """Each thread hands its tasks to a process of its own, and does a task itself if that fails."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def submit(self, function: Callable[..., Answer], /, *arguments: Any, **options: Any) -> Future[Answer]:
        return super().submit(self._delegate, partial(function, *arguments, **options))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(cancel_futures=cancel_futures)
        while self._processes:
            _end(self._processes.popitem()[1])

    def _delegate(self, task: Callable[[], Answer]) -> Answer:
        thread = threading.get_ident()
        try:
            process = self._processes[thread] = self._processes.get(thread) or _start()
            assert process.stdin
            assert process.stdout
            process.stdin.write(pickle.dumps(task))
            process.stdin.flush()
            answer: Answer = pickle.loads(pickle.load(process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            if thread in self._processes:
                _end(self._processes.pop(thread))
            return task()
        return answer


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


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
    process.wait()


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
