"""Every word of the term index in one flat file, where a part of a word is quick to find.

A header line, then a word a line. Hashes and numbers come first: they are most of a large
vocabulary, and a search for anything else can skip them. Updates append words of either sort.
"""

import mmap
import os
from collections.abc import Iterable, Iterator

_HEX_DIGITS = "0123456789abcdef"
_HEADER = b"%020d %020d %020d\n"
"""The revision that it is complete for, where the hashes and numbers end, and its length."""
_HEADER_LENGTH = len(_HEADER % (0, 0, 0))


class Vocabulary:
    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, "vocabulary")
        self.revision: int | None = None
        self._words: mmap.mmap | bytes = b""
        self._hex_end = self._end = _HEADER_LENGTH
        try:
            with open(self._path, "rb") as file:
                revision, hex_end, end = map(int, file.read(_HEADER_LENGTH).split())
                words = mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ)
        except (OSError, ValueError):
            return  # Missing or cut short: with no revision, the next writer makes it again.
        # A power cut can leave zeros where the last words were to be.
        if words[-1:] == b"\n":
            self.revision, self._words, self._hex_end, self._end = revision, words, hex_end, end

    @property
    def has_holes(self) -> bool:
        """Reads it all."""
        return self._words.find(b"\0") >= 0

    def words_with(self, part: str, *, at_end: bool = False) -> Iterator[str]:
        needle = part.encode() + b"\n" * at_end
        words = self._words
        offset = (self._hex_end if part.strip(_HEX_DIGITS) else _HEADER_LENGTH) - 1
        while (found := words.find(needle, offset)) >= 0:
            start = words.rfind(b"\n", 0, found) + 1
            offset = words.find(b"\n", start)
            yield words[start:offset].decode()

    def append(self, words: Iterable[str], revision: int) -> None:
        added = _lines(words)
        with open(self._path, "r+b") as file:
            file.seek(self._end)
            file.write(added)
            file.seek(0)
            file.write(_HEADER % (revision, self._hex_end, self._end + len(added)))

    def replace(self, groups: Iterable[list[str]], revision: int) -> None:
        staging = self._path + ".new"
        with open(staging, "wb") as file:
            file.write(_HEADER % (0, 0, 0))
            others = []
            for words in groups:
                file.write(_lines([word for word in words if not word.strip(_HEX_DIGITS)]))
                others.append(_lines([word for word in words if word.strip(_HEX_DIGITS)]))
            hex_end = file.tell()
            file.writelines(others)
            end = file.tell()
            file.seek(0)
            file.write(_HEADER % (revision, hex_end, end))
        os.replace(staging, self._path)


def _lines(words: Iterable[str]) -> bytes:
    return "\n".join([*words, ""]).encode()
