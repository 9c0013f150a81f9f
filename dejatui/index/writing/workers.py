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
from itertools import count
from queue import SimpleQueue
from threading import Event, Lock
from typing import Any, TypeVar, cast

from dejatui.index.writing.spent_memory import trim_heap

Answer = TypeVar("Answer")

_TASKS_PER_WORKER = 3
"""A worker has its next tasks in its pipe, since our threads must wait for the interpreter to send one."""
_PIPE_BYTES = 1 << 20
_TASKS_PER_TRIM = 4


class WorkerPool(ThreadPoolExecutor):
    """Its threads hand their tasks to processes, and do a task themselves if that fails."""

    def __init__(self, workers: int) -> None:
        super().__init__(_TASKS_PER_WORKER * workers)
        self._workers = [_Worker() for _ in range(workers)]
        self._free: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers * _TASKS_PER_WORKER:
            self._free.put(worker)

    def submit(self, function: Callable[..., Answer], /, *arguments: Any, **options: Any) -> Future[Answer]:
        return super().submit(self._delegate, partial(function, *arguments, **options))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(cancel_futures=cancel_futures)
        for worker in self._workers:
            worker.end()

    def _delegate(self, task: Callable[[], Answer]) -> Answer:
        worker = self._free.get()
        try:
            pickled = worker.answer(pickle.dumps(task))
        finally:
            self._free.put(worker)
        return task() if pickled is None else cast(Answer, pickle.loads(pickled))


class _Worker:
    """One process, which answers in the order that it was asked. If it dies, another takes its place."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._asking, self._last_read = Lock(), Event()
        self._last_read.set()

    def answer(self, question: bytes) -> bytes | None:
        """None when the process died first."""
        read, process = Event(), None
        try:
            with self._asking:
                turn, self._last_read = self._last_read, read
                process = self._process = self._process or _start()
                assert process.stdin
                assert process.stdout
                process.stdin.write(question)
                process.stdin.flush()
            turn.wait()
            return cast(bytes, pickle.load(process.stdout))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            _end(process)
            with self._asking:
                self._process = None if self._process is process else self._process
            return None
        finally:
            read.set()

    def end(self) -> None:
        _end(self._process)


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a module in the user's folder from standing in for ours.
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Ctrl-C is for the parent. A worker leaves when its input closes, however the parent ends.
        process_group=0,
        pipesize=_PIPE_BYTES,
    )


def _end(process: subprocess.Popen[bytes] | None) -> None:
    if process:
        with suppress(BrokenPipeError), process:
            process.kill()


def _serve() -> None:
    with open(os.dup(1), "wb") as answers, suppress(EOFError):
        # What a reader prints must not end up among the answers.
        os.dup2(2, 1)
        for done in count(1):
            # Pickled twice, so that the parent takes it in one read and this process can go on.
            pickle.dump(pickle.dumps(pickle.load(sys.stdin.buffer)()), answers)
            answers.flush()
            if done % _TASKS_PER_TRIM == 0:
                trim_heap()


if __name__ == "__main__":
    gc.set_threshold(50_000)
    # With few cores, the term index is the slowest stage and must not wait for one.
    os.nice(5)
    _serve()
