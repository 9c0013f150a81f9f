"""Writes Protocol Buffers' wire format."""


def varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def packed(fields: dict) -> bytes:
    """Values are integers, text, bytes, dicts for nested messages, or lists for repeated fields."""
    encoded = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += varint(number << 3) + varint(value)
                continue
            body = packed(value) if isinstance(value, dict) else value
            body = body.encode() if isinstance(body, str) else body
            encoded += varint(number << 3 | 2) + varint(len(body)) + body
    return encoded
