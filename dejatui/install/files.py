"""Reading and replacing a file that its agent may be writing too."""

import itertools
import os
import stat

from dejatui.atomic import replace_file
from dejatui.install.documents import Unfit
from dejatui.sources.files import open_regular

LARGEST = 64_000_000
_BOM = "\ufeff"


class Overtaken(Exception):
    """The file changed between our reading and our writing it."""


def read(path: str) -> bytes | None:
    try:
        with open_regular(path) as file:
            if os.fstat(file.fileno()).st_size > LARGEST:
                raise Unfit(f"it is larger than {LARGEST // 1_000_000} MB")
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Unfit(f"it cannot be read ({error.strerror})") from None


def decoded(content: bytes | None) -> tuple[str, str]:
    """Its byte order mark, if any, and its text."""
    try:
        text = (content or b"").decode()
    except UnicodeDecodeError:
        raise Unfit("it is not UTF-8 text") from None
    return _BOM * text.startswith(_BOM), text.removeprefix(_BOM)


def require_writable(path: str) -> None:
    """By its mode too, which says what the owner wants even where we could override it."""
    real = os.path.realpath(path)
    if os.path.exists(real) and not (os.access(real, os.W_OK) and os.stat(real).st_mode & stat.S_IWUSR):
        raise Unfit("it is read-only")


def missing_folders(path: str) -> list[str]:
    """Those above a file, outermost first."""
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [*missing_folders(folder), folder]


def backup_path(path: str) -> str:
    """One that is free, so that no earlier backup is overwritten."""
    names = (f"{path}.{number}.bak" if number else f"{path}.bak" for number in itertools.count())
    return next(name for name in names if not os.path.lexists(name))


def replace(path: str, old: bytes | None, new: bytes | None) -> None:
    """In one step and through any link, with the same owner and mode. None stands for no file."""
    real = os.path.realpath(path)
    if new is None:
        _require_unchanged(real, old)
        os.unlink(real)
        return
    for folder in missing_folders(real):
        os.mkdir(folder, 0o700)
    replace_file(real, new, check=lambda _: _require_unchanged(real, old))


def _require_unchanged(path: str, old: bytes | None) -> None:
    if read(path) != old:
        raise Overtaken
