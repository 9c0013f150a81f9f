import tomllib
from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.settings import MOST_KEY_PARTS, line_of_deep_key, load_settings, settings_path

DOTS = "a." * 100 + "a"


@pytest.mark.parametrize("part", ["a", '"a.\\""', "'#'", " a\t"])
@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[{}]]", "x = [{{ y = 'z', {} = 1 }}]"])
def test_a_key_is_too_deep_from_one_part_past_the_limit(form, part):
    before = f"# it's \"\none = '''\n{DOTS}''''\n"
    longest, deeper = (before + form.format(".".join([part] * (MOST_KEY_PARTS + more))) for more in (0, 1))
    assert tomllib.loads(longest)
    assert (line_of_deep_key(longest), line_of_deep_key(deeper)) == (None, 4)


@pytest.mark.parametrize(
    "text",
    [f"# {DOTS}", f'\'{DOTS}\' = "\\"{DOTS}"', f'a = """\\\n""\n{DOTS} = 1\n"""', f"a = {[0.5] * 100}"],
)
def test_dots_in_comments_strings_and_numbers_are_no_key(text):
    tomllib.loads(text)
    assert line_of_deep_key(text) is None


def test_a_config_with_too_deep_a_key_is_refused_with_its_line():
    path = Path(settings_path(folders()))
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"mouse = true\n{DOTS} = 1")
    with pytest.raises(DejatuiError, match="line 2: a key has more than 32 dotted parts"):
        load_settings(folders())
