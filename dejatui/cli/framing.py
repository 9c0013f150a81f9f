"""`--framed`: any command's output as recalled text, for an agent that has a shell and no MCP."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from dejatui.config import folders
from dejatui.index.clean import mask_for_export
from dejatui.text.framing import framed


@contextmanager
def framed_output() -> Iterator[None]:
    printed = io.BytesIO()
    stream = io.TextIOWrapper(printed, "utf-8", "replace", write_through=True)
    with redirect_stdout(stream):
        yield
    if text := printed.getvalue().decode():
        sys.stdout.buffer.write(framed(mask_for_export(folders())(text)).encode() + b"\n")
