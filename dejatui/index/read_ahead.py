"""Preparing whole sources in other processes, on machines with cores to spare."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor

from dejatui.index.ingest import Ingest, read
from dejatui.index.prepare import Prepared
from dejatui.sources.scan import Source

_LARGEST_SOURCE = 64_000_000
"""A larger one is streamed by the writer itself, since a worker's answer is held in memory."""
_QUEUED_PER_WORKER = 4
_OWN_START = 8
"""The writer reads the first few itself while the workers start."""


def read_ahead(
    sources: list[Source], ingest: Ingest, workers: int
) -> Generator[tuple[Source, Iterable[Prepared] | None], None, None]:
    """The sources in order, each with its reading if a worker made one."""
    # Forking is not safe once tantivy has threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)
    queue: deque[tuple[Source, Iterable[Prepared] | None]] = deque()
    try:
        for place, source in enumerate(sources):
            ready = None
            if place >= _OWN_START and source.size <= _LARGEST_SOURCE and not ingest.resume_point(source):
                ready = _awaited(pool.submit(_read_whole, source, ingest.fingerprint_key))
            queue.append((source, ready))
            if len(queue) > _OWN_START + workers * _QUEUED_PER_WORKER:
                yield queue.popleft()
        yield from queue
    finally:
        pool.shutdown(cancel_futures=True)


def _awaited(future: Future[list[Prepared]]) -> Iterator[Prepared]:
    yield from future.result()


def _read_whole(source: Source, fingerprint_key: bytes) -> list[Prepared]:
    return list(read(source, fingerprint_key))


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever on a writer that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
