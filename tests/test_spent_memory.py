import mmap
import sys

import pytest

from dejatui.index.writing.spent_memory import mapped_postings


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's mappings")
def test_only_the_postings_of_our_own_index_are_given_back(tmp_path):
    pages = {"my terms/a.idx": 1, "my terms/a.pos": 2, "my terms/a.term": 3, "my terms-2/a.idx": 4}
    mapped = []
    for name, count in pages.items():
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"x" * count * mmap.PAGESIZE)
        with path.open("rb") as file:
            mapped.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    (tmp_path / "link").symlink_to("my terms")
    assert sorted(len(span) // mmap.PAGESIZE for span in mapped_postings(str(tmp_path / "link"))) == [1, 2]
