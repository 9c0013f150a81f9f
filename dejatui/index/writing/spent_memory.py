"""Giving back the memory that bulk work has finished with.

A merge in tantivy maps its segments and reads them once through, and all that it has read stays resident
until it ends. The Python API cannot limit the size of a merge.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

_MAPS = "/proc/self/maps"
_MADV_PAGEOUT = 21
"""Unlike `MADV_DONTNEED`, it does no harm if the addresses have meanwhile been put to another use."""
_PAUSE_SECONDS, _PAUSES_PER_TRIM = 0.1, 4
_libc = ctypes.CDLL(None)


@contextmanager
def releasing(folder: str) -> Iterator[None]:
    """From a thread of its own. Only Linux has the means."""
    done = Event()
    if os.path.exists(_MAPS):
        Thread(target=_keep_releasing, args=(done, folder), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def trim_heap() -> None:
    """glibc keeps what is freed, which comes to half as much again as is in use."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


def mapped_postings(folder: str) -> list[range]:
    """The addresses of the files that nothing but a merge reads in a writer."""
    ours = os.fsencode(os.path.realpath(folder) + "/")
    with open(_MAPS, "rb") as maps:
        spans = [line.split()[0] for line in maps if ours in line and line.endswith((b".idx\n", b".pos\n"))]
    return [range(*(int(address, 16) for address in span.split(b"-"))) for span in spans]


def _keep_releasing(done: Event, folder: str) -> None:
    pauses = 0
    while not done.wait(_PAUSE_SECONDS):
        for span in mapped_postings(folder):
            _libc.madvise(ctypes.c_void_p(span.start), ctypes.c_size_t(len(span)), _MADV_PAGEOUT)
        pauses += 1
        if pauses % _PAUSES_PER_TRIM == 0:
            trim_heap()
