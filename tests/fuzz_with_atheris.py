"""Coverage-guided fuzzing of our parsers and readers. The test suite does not run it.

pip install atheris
python -m tests.fuzz_with_atheris text -max_total_time=60
python -m tests.fuzz_with_atheris readers -max_total_time=60
python -m tests.fuzz_with_atheris notes -max_total_time=60
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["dejatui"]):
    from dejatui.sources.registry import readers
    from tests import note_properties, reading
    from tests.properties import PROPERTIES
    from tests.stores import every_store, script


def spelt(text, pieces):
    """A low byte picks a piece of the syntax, and any other stands for itself."""
    return "".join(pieces[ord(one) % len(pieces)] if one < " " else one for one in text)


def fuzz_text(data):
    if data:
        check, pieces = list(PROPERTIES.items())[data[0] % len(PROPERTIES)]
        check(spelt(data[1:].decode(errors="replace"), pieces))


def fuzz_notes(data):
    """The team's files, deja's notes, exports and batches."""
    checks = [*note_properties.MARKDOWN_PROPERTIES, *note_properties.RECORD_PROPERTIES]
    if data:
        check, text = checks[data[0] % len(checks)], data[1:].decode(errors="replace")
        if check in note_properties.MARKDOWN_PROPERTIES:
            check(spelt(text, note_properties.MARKDOWN_PIECES))
        else:
            check(
                "\n".join(one[:1] + spelt(one[1:], note_properties.VALUE_PIECES) for one in text.split("|"))
            )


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
        target = {"text": fuzz_text, "notes": fuzz_notes}.get(sys.argv.pop(1)) or reader_fuzzer(Path(folder))
        atheris.Setup(sys.argv, target)
        atheris.Fuzz()
