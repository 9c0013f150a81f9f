import re
import shlex
import subprocess
from itertools import takewhile
from pathlib import Path

import pytest

from benchmarks import reference
from dejatui.cli.arguments import parse
from dejatui.cli.completing import every_parser
from tests.history import dejatui

ROOT = Path(__file__).parents[1]


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `make reference`"


def test_every_help_has_an_example_that_its_command_accepts():
    for words, parser in every_parser().items():
        example = shlex.split(parser.format_help().rpartition("example:")[2])
        assert example[: len(words) + 1] == ["dejatui", *words]
        options = parse(list(takewhile(lambda word: word not in ("<", ">", "|"), example[1:])))
        assert options.command == (words[0] if words else "search")


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            headings = (
                re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if target.exists() else []
            )
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, name, anchor))
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name}" not in readme] == []


def test_bash_completes_commands_actions_flags_and_agents():
    asked = {
        "unf": "unforget",
        "notes inv": "invalidate",
        "blame --li": "--lines",
        "last --harness code": "codex",
        "search --role thi": "thinking",
        "install a": "antigravity",
        "handoff --to a": "antigravity",
        "sync s": "ssh",
    }
    script = dejatui("completion", "bash").stdout
    for typed in asked:
        script += f"\nCOMP_WORDS=(dejatui {typed}); COMP_CWORD={len(typed.split())}"
        script += '; _shtab_dejatui; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash", "--norc"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == list(asked.values())


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_with_every_command(shell):
    script = dejatui("completion", shell).stdout
    assert all(words[-1] in script for words in every_parser() if words)


def test_the_manuals_reader_runs_as_it_is_printed(tmp_path):
    page, names = (ROOT / "docs/adding-a-reader.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(block, names)
    (path := tmp_path / "a.json").write_text('{"id": "s1", "messages": [{"role": "user", "content": "hi"}]}')
    [batch] = names["read"](str(path))
    assert (batch.facts.session_id, [message.text for message in batch.messages]) == ("s1", ["hi"])
