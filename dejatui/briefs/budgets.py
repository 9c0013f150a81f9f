"""How many bytes each kind of digest has by default, and needs at the least."""

CTX, SHARE, HANDOFF = 8000, 12_000, 12_000
LEAST, LEAST_HANDOFF = 200, 1000
