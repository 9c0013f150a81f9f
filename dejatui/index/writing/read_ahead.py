"""Preparing whole sources and imports in other processes, while the writer stores and indexes."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from typing import Protocol, TypeVar

from dejatui.index.clean import Cleaner
from dejatui.index.rules import Policy
from dejatui.index.writing.prepare import Prepared
from dejatui.index.writing.reading import Unreadable
from dejatui.index.writing.workers import WorkerPool
from dejatui.text.masking import Masking

_LARGEST_SOURCE = 100_000_000
"""A larger one is streamed by the writer itself, since a worker's answer is held in memory."""
_TASK_BYTES, _QUEUED_BYTES = 8_000_000, 100_000_000
_OWN_START_BYTES = 16_000_000
"""The writer reads this much itself while the workers start."""
_BYTES_PER_FILE = 20_000
"""What opening a file and storing its session cost, as bytes read."""


class Sized(Protocol):
    @property
    def size(self) -> int: ...


Item = TypeVar("Item", bound=Sized)
Prepare = Callable[[Item, Cleaner, bytes], Iterator[Prepared]]
Reading = tuple[Item, Iterator[Prepared] | None]
"""A source, and the whole of it prepared, if another process has done that."""
Answers = list[list[Prepared] | Unreadable]


def read_ahead(
    sources: list[Item], prepare: Prepare[Item], suits: Callable[[Item], bool], policy: Policy, workers: int
) -> Generator[Reading[Item], None, None]:
    """The sources in order. Workers prepare those that suit them."""
    pool = WorkerPool(workers)
    queue: deque[tuple[int, list[Reading[Item]]]] = deque()
    planned = done = 0
    try:
        for size, group in _groups(sources):
            whole = [one for one in group if one.size <= _LARGEST_SOURCE and suits(one)]
            readings = {}
            if planned >= _OWN_START_BYTES:
                future = pool.submit(_read_whole, whole, prepare, policy.masking, policy.key)
                readings = {id(source): _awaited(future, place) for place, source in enumerate(whole)}
            queue.append((size, [(source, readings.get(id(source))) for source in group]))
            planned += size
            while planned - done > _QUEUED_BYTES:
                done += queue[0][0]
                yield from queue.popleft()[1]
        while queue:
            yield from queue.popleft()[1]
    finally:
        pool.shutdown(cancel_futures=True)


def _groups(sources: list[Item]) -> Iterator[tuple[int, list[Item]]]:
    group: list[Item] = []
    size = 0
    for source in sources:
        group.append(source)
        size += min(source.size, _LARGEST_SOURCE) + _BYTES_PER_FILE
        if size >= _TASK_BYTES or source is sources[-1]:
            yield size, group
            group, size = [], 0


def _awaited(future: Future[Answers], place: int) -> Iterator[Prepared]:
    answer = future.result()[place]
    if isinstance(answer, Unreadable):
        raise answer
    yield from answer


def _read_whole(
    sources: list[Item], prepare: Prepare[Item], masking: Masking, fingerprint_key: bytes
) -> Answers:
    answers: Answers = []
    cleaner = Cleaner(masking)
    for source in sources:
        try:
            answers.append(list(prepare(source, cleaner, fingerprint_key)))
        except Unreadable as failure:
            answers.append(failure)
    return answers
