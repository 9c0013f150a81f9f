"""Opening agents' files, and making sense of the paths recorded in them."""

import errno
import ntpath
import os
import posixpath
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from io import BufferedReader, FileIO


def open_regular(path: str) -> BufferedReader:
    """Raises `OSError` for anything but a regular file, and never waits for a FIFO's writer."""
    raw = FileIO(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK | os.O_NOCTTY))
    if not stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
        raw.close()
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return BufferedReader(raw)


def refuse_utf16(file: BufferedReader) -> None:
    """PowerShell writes it. Repaired as UTF-8, it would lose all but its ASCII without a word."""
    if file.peek(4).startswith((BOM_UTF16_LE, BOM_UTF16_BE, b'{\0"\0', b'\0{\0"')):
        raise OSError(errno.EILSEQ, "Written in UTF-16; save it as UTF-8", file.name)


def printable_path(path: str) -> str:
    """The path as text that can be encoded, whatever bytes it is made of."""
    return os.fsencode(path).decode(errors="replace")


def resolve(path: str, folder: str | None) -> str:
    """Makes a recorded path absolute, by the rules of the system that recorded it."""
    # Most paths need no tidying, and `normpath` would cost as much as the rest of their call.
    if path[:1] == "/":
        if "/." not in path and "//" not in path:
            return path
    elif path[:2] == "~/":
        home = _home_above(folder or "")
        return resolve(path[2:], home) if home else path
    elif path and folder and folder[0] == "/" and ":" not in path and "\\" not in path:
        return resolve(f"{folder.rstrip('/')}/{path}", None)
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path[7:])
        path = path[1:] if _is_windows(path[1:]) else path
    rules = ntpath if _is_windows(path) or (path[:1] != "/" and _is_windows(folder or "")) else posixpath
    absolute: str = rules.normpath(rules.join(folder or "", path))
    return absolute


def _home_above(folder: str) -> str:
    """Our own home is no guide, since the transcript may come from another machine."""
    parts = folder.replace("\\", "/").split("/")
    if len(parts) > 2 and parts[1] in ("home", "Users"):
        return "/".join(parts[:3])
    return "/root" if parts[:2] == ["", "root"] else ""


def _is_windows(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")
