"""Filling in the card's and the page's templates, and saving them over nothing but an earlier one."""

import os
import re
import stat
from collections.abc import Mapping
from importlib.resources import files
from typing import Literal

from dejatui.atomic import replace_file
from dejatui.errors import DejatuiError
from dejatui.text.sanitise import one_line

FORMAT = 1
Kind = Literal["card", "page"]

_OPENING = rb'(?:\xef\xbb\xbf)?(?:<svg|<!doctype html>\s*<html) data-dejatui-(card|page)="([0-9]{1,9})"'
_OPENING_BYTES = 100


def template(name: str) -> str:
    return (files("dejatui.stats") / "templates" / name).read_text(encoding="utf-8")


def filled(name: str, values: Mapping[str, object]) -> str:
    """In one pass, so that a value is never taken for a `{{slot}}`. The caller escapes them."""
    known = {"format": FORMAT, **values}
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: str(known[slot[1]]), template(name))


def check_place(path: str, kind: Kind) -> None:
    """Raises unless the path is free, or holds an empty file or one of this kind that we wrote."""
    shown = one_line(path)
    try:
        status = os.stat(path)
    except FileNotFoundError:
        if not os.path.basename(path) or not os.path.isdir(os.path.dirname(os.path.realpath(path))):
            raise DejatuiError(f"Cannot write {shown}: there is no such folder.") from None
        return
    if not stat.S_ISREG(status.st_mode):
        raise DejatuiError(f"{shown} is not a file. Name a file, or - to print the {kind}.")
    with open(path, "rb") as file:
        opening = re.match(_OPENING, file.read(_OPENING_BYTES))
    if status.st_size and not (opening and opening[1].decode() == kind):
        raise DejatuiError(
            f"{shown} is not a {kind} that dejatui wrote, so it was left alone. Name another file."
        )
    if opening and int(opening[2]) > FORMAT:
        raise DejatuiError(f"{shown} was written by a newer dejatui, so it was left alone.")


def save(path: str, kind: Kind, text: str) -> None:
    """In one step. A new file is its owner's alone, and one that is replaced keeps its mode."""
    check_place(path, kind)
    try:
        replace_file(path, text.encode(errors="replace"))
    except OSError as error:
        raise DejatuiError(f"Cannot write {one_line(path)}: {error.strerror}.") from error
