"""Reading and replacing the team's files, which anyone who can commit may have written."""

import os
import stat
from contextlib import suppress

from dejatui.atomic import replace_file
from dejatui.errors import DejatuiError

LARGEST_FILE, MOST_LINES = 4_000_000, 40_000


def inside(checkout: str, name: str) -> str:
    """The real path. A link may not lead out of the repository, nor into git's own files."""
    root, path = os.path.realpath(checkout), os.path.realpath(os.path.join(checkout, name))
    below = os.path.relpath(path, root).lower().split("/")
    if below[0] == ".." or ".git" in below:
        raise DejatuiError(f"{name} is a link that leads out of the repository, so it is not used.")
    return path


def read_team_file(checkout: str, name: str) -> str | None:
    """As it is, with its BOM and line ends. None when there is none."""
    path = inside(checkout, name)
    try:
        with open(path, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise DejatuiError(f"{name} is not a regular file.")
            data = file.read(LARGEST_FILE + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DejatuiError(f"{name} cannot be read: {error.strerror}.") from None
    _check_size(data, f"{name} is past")
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise DejatuiError(f"{name} is not UTF-8 text. Save it as UTF-8.")


def create_team_file(checkout: str, name: str, text: str) -> bool:
    """False if something of that name is there. Its mode is the usual one, since it is made to be shared."""
    if os.path.lexists(os.path.join(checkout, name)):
        return False
    path = inside(checkout, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "x", encoding="utf-8", newline="") as file:
        file.write(text)
    return True


def replace_team_file(checkout: str, name: str, old: str, new: str) -> None:
    """In one step, keeping its mode, and only if it still reads as `old`."""
    path, data = inside(checkout, name), new.encode()
    if not os.access(path, os.W_OK):
        raise DejatuiError(f"{name} is read-only, and was left as it is.")
    _check_size(data, f"{name} would pass")

    def require_unchanged(_: str) -> None:
        if read_team_file(checkout, name) != old:
            raise DejatuiError(f"{name} was changed by something else just now. Try again.")

    replace_file(path, data, check=require_unchanged)


def _check_size(data: bytes, subject: str) -> None:
    if len(data) > LARGEST_FILE or max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise DejatuiError(f"{subject} the limit of {LARGEST_FILE // 1_000_000} MB and {MOST_LINES:,} lines.")
