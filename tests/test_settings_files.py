from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.settings import load_settings
from tests.history import claude, dejatui


@pytest.mark.parametrize("name", ["exclude", "tombstones", "config.toml", ""])
def test_a_link_whose_target_has_moved_is_not_taken_for_an_empty_file(tmp_path, name):
    claude("private", "a hidden matter")
    link = Path(folders().settings, name)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(tmp_path / "dotfiles" / name)
    done = dejatui("hidden")
    assert (done.returncode, done.stdout, f"{link} is a link to nothing" in done.stderr) == (1, "", True)


@pytest.mark.parametrize(
    "text",
    [
        '[roots]\ncodex = []\nclaude = "~/more"',
        '[sync.projects]\n"/a" = "/b"\n"/home/ann.lee/src" = 1',
        '[keys]\n"a.b" = "x"\n"search.next_match" = ["y"]',
    ],
)
def test_a_wrong_entry_of_a_table_is_reported_with_its_own_line(text):
    (folder := Path(folders().settings)).mkdir(exist_ok=True)
    (folder / "config.toml").write_text(text)
    with pytest.raises(DejatuiError, match="line 3: "):
        load_settings(folders())
