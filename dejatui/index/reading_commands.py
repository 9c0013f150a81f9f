"""Commands that only read files, in SQL. No two are alike, and they outnumber all the others."""

READERS = ("sed -n", "cat", "grep", "rg")

_IS_READER = " OR ".join(f"text BETWEEN '{reader} ' AND '{reader}!'" for reader in READERS)
_GOES_ON = " OR ".join(f"instr(text, '{mark}')" for mark in "|&;>\n")
MORE_THAN_READING = f"(NOT ({_IS_READER}) OR {_GOES_ON})"
