"""Coverage-guided fuzzing of our parsers and readers. The test suite does not run it.

pip install atheris
python -m tests.fuzz_with_atheris text -max_total_time=60
python -m tests.fuzz_with_atheris readers -max_total_time=60
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["dejatui"]):
    from dejatui.sources.registry import readers
    from tests import reading
    from tests.properties import PROPERTIES
    from tests.stores import every_store, script


def fuzz_text(data):
    """A low byte picks a piece of the syntax, and any other stands for itself."""
    if data:
        check, pieces = list(PROPERTIES.items())[data[0] % len(PROPERTIES)]
        text = data[1:].decode(errors="replace")
        check("".join(pieces[ord(one) % len(pieces)] if one < " " else one for one in text))


def reader_fuzzer(scratch):
    targets = []
    for number, store in enumerate(every_store()):
        home, reader = scratch / str(number), readers()[store.harness]
        store.write(home, script(home, 1))
        with atheris.instrument_imports(include=["dejatui"]):
            for path in reading.transcripts_under(reader, home):
                reading.read_all(reader, path)
                targets.append((reader, path, path.read_bytes()))

    def fuzz(data):
        """Splices the input into a store's file, in place of some of its bytes."""
        source = atheris.FuzzedDataProvider(data)
        reader, path, content = source.PickValueInList(targets)
        start = source.ConsumeIntInRange(0, len(content))
        end = start + source.ConsumeIntInRange(0, 40)
        path.write_bytes(content[:start] + source.ConsumeBytes(len(data)) + content[end:])
        with suppress(OSError):
            for result in reading.read_all(reader, path):
                reading.assert_well_typed(result)

    return fuzz


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ["HOME"] = folder
        target = fuzz_text if sys.argv.pop(1) == "text" else reader_fuzzer(Path(folder))
        atheris.Setup(sys.argv, target)
        atheris.Fuzz()
