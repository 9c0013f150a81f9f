"""Protocol Buffers' wire format, for stores that publish no schema."""

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Fields:
    """One message. Methods take a path of field numbers, and what is absent or mistyped reads as empty."""

    def __init__(self, encoded: object) -> None:
        self._values: dict[int, list[int | bytes]] = {}
        self.damaged = not (type(encoded) is bytes and self._parse(encoded))
        """The fields before the damage can still be read."""

    def blobs(self, *path: int) -> list[bytes]:
        return [value for value in self._at(path) if type(value) is bytes]

    def message(self, *path: int) -> "Fields":
        return Fields(self._last_blob(path))

    def text(self, *path: int) -> str:
        return self._last_blob(path).decode(errors="replace")

    def number(self, *path: int) -> int | None:
        """Read as a signed integer."""
        values = self._at(path)
        if not values or type(value := values[-1]) is not int:
            return None
        return value - (1 << 64) if value >> 63 else value

    def _last_blob(self, path: tuple[int, ...]) -> bytes:
        blobs = self.blobs(*path)
        return blobs[-1] if blobs else b""

    def _at(self, path: tuple[int, ...]) -> list[int | bytes]:
        holder = self.message(*path[:-1]) if len(path) > 1 else self
        return holder._values.get(path[-1], [])

    def _parse(self, encoded: bytes) -> bool:
        at = 0
        try:
            while at < len(encoded):
                tag, at = _varint(encoded, at)
                kind = tag & 7
                if kind in _FIXED_SIZES:
                    at += _FIXED_SIZES[kind]
                    continue
                if kind not in (_VARINT, _LENGTH_DELIMITED):
                    return False
                number, at = _varint(encoded, at)
                values = self._values.setdefault(tag >> 3, [])
                if kind == _VARINT:
                    values.append(number)
                elif (at := at + number) <= len(encoded):
                    values.append(encoded[at - number : at])
        except IndexError:
            return False
        return at == len(encoded)


def _varint(encoded: bytes, at: int) -> tuple[int, int]:
    """Its value and its end. Raises `IndexError` if it does not end."""
    value = 0
    for shift in range(0, 70, 7):
        byte = encoded[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value & ((1 << 64) - 1), at
    raise IndexError
