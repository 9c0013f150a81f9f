"""Writing a file so that a reader, or a crash, finds either the old one or the new."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress


def replace_file(
    path: str, data: bytes, *, keep_mode: bool = True, check: Callable[[str], object] = lambda _: None
) -> None:
    """Through any link. A new file is its owner's alone.

    `check` is given the finished copy's path just before the swap, and raises to leave `path` as it was.
    """
    from tempfile import mkstemp

    real = os.path.realpath(path)
    descriptor, staging = mkstemp(".tmp", ".dejatui-", os.path.dirname(real))
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if keep_mode and os.path.exists(real):
                status = os.stat(real)
                # Only root may give a file away, and only root would otherwise take one over.
                with suppress(PermissionError):
                    os.fchown(descriptor, status.st_uid, status.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
            os.fsync(descriptor)
        check(staging)
        os.replace(staging, real)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(staging)
