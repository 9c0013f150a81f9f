"""What holds for any text given to one of our own parsers. Hypothesis and atheris both drive these."""

import json
import unicodedata

from dejatui.blame.hunks import Step, hunks_of
from dejatui.blame.shell_moves import moves_in
from dejatui.remedies import shell
from dejatui.search.query import parse
from dejatui.sources import patches, repair
from dejatui.sources.aider.parser import LaunchParser
from dejatui.sources.calls import command_line
from dejatui.sources.cline.xml_calls import parameters, split_calls
from dejatui.sources.codex.outputs import parse_output
from dejatui.sources.codex.scripts import command_in_script, patch_in_command, split_script
from dejatui.sources.files import resolve
from dejatui.sources.omp.edits import anchored_changes
from dejatui.sources.pi.diffs import applied_diff
from dejatui.sources.protobuf import Fields
from dejatui.sources.times import EARLIEST, parse_local_time, parse_time
from dejatui.text.fold import fold, fold_and_space_out, space_out_cjk, unfold
from dejatui.text.redact import redact
from dejatui.text.sanitise import sanitise


def patches_count_their_own_lines(text):
    for event, diff in patches.parse_patch(text, "/p") + anchored_changes(text, "/p"):
        signs = [line[:1] for line in diff.split("\n")]
        assert (event.added, event.removed) == (signs.count("+"), signs.count("-"))
    shown = applied_diff({"diff": text})
    for diff in (patches.unified_hunks(text), patches.search_replace_diff(text), shown):
        for hunk in hunks_of([Step(diff)])[0]:
            assert len(hunk.signs) == len(hunk.lines)


def a_replacement_gives_both_texts_back(text):
    old, new = (side + "\n" for side in text.partition("|")[::2])
    lines = patches.replacement(old, new).split("\n")
    for side, signs in ((old, " -"), (new, " +")):
        assert "".join(line[1:] + "\n" for line in lines if line[0] in signs) == side


def any_command_line_can_be_taken_apart(text):
    line = shell.parse(text)
    assert line.repeats(line)
    assert all(type(path) is str for move in moves_in(text, "/p") for path in move)
    assert command_line(["bash", "-lc", text]) == text
    assert type(command_in_script(text)) is type(split_script(text)[0]) is str
    assert (patch_in_command(text) or [""])[0] in text


def any_text_is_a_query(text):
    assert all(term.text.strip() for term in parse(text).terms)


def sanitising_leaves_no_control_and_is_stable(text):
    clean = sanitise(text)
    assert sanitise(clean) == clean
    assert not any(unicodedata.category(one) in ("Cc", "Cs") for one in clean if one not in "\t\n")


def folding_is_stable_and_maps_back(text):
    text = sanitise(text)
    folded = fold(text)
    assert fold(folded) == folded == fold(unicodedata.normalize("NFD", text))
    assert space_out_cjk(folded).replace(" ", "") == folded.replace(" ", "")
    assert fold_and_space_out(text)[0].split() == space_out_cjk(folded).split()
    if folded:
        [(start, end)] = unfold(text, [(0, len(folded))])
        assert 0 <= start < end <= len(text)


def redaction_takes_out_only_what_it_reports(text):
    text = sanitise(text)
    masked, secrets = redact(text)
    assert redact(masked)[0] == masked
    for secret in reversed(secrets):
        marker = f"[redacted:{secret.kind}]"
        assert masked.startswith(marker, secret.start)
        masked = masked[: secret.start] + secret.value + masked[secret.start + len(marker) :]
    # A key is reported without the layout of its lines.
    assert masked == text or any(secret.kind == "private-key" for secret in secrets)


def repair_gives_storable_records(text):
    record = {"whole": "record"}
    for found in (repair.salvage(text.encode())[0], repair.decode(text)):
        json.dumps(found, ensure_ascii=False).encode()
    stump = json.dumps({"a": [{"b": text}]})[: -1 - len(text) % 7]
    assert repair.salvage((stump + json.dumps(record)).encode())[0][-1:] == [record]


def agents_own_layouts_never_raise(text):
    LaunchParser("/p", None).read(text)
    assert all(parameters(body) for _, body in split_calls(text))
    assert type(parse_output(text)[0]) is type(resolve(text, "/p")) is str
    assert type(Fields(text.encode()).text(1, 2)) is str
    assert all(time is None or time >= EARLIEST for time in (parse_time(text), parse_local_time(text)))


PATCH_PIECES = [
    *("*** Begin Patch\n", "*** Update File: a\n", "*** Add File: ", "*** Move to: b\n", "\n*** End Patch"),
    *("@@ -1,2 +1,2 @@\n", "@@\n", "--- a\n", "+++ a\n", "+x\n", "-x\n", " x\n", "+ 3 x\n", "[a#12ab]\n"),
    *("<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", "\r\n", "\n"),
]
SHELL_PIECES = [*"\"'\\;|&<>()$ \n", "mv a b", "git ", "cd ", "sudo ", "timeout 1 ", "<<E\n", "a=b ", "2>&1"]
QUERY_PIECES = [*'"!: ', "in:", "agent:c", "since:", "file:", "is:junk", "0001-01", "9999-12-31", "999999y"]
TEXT_PIECES = [*"\x1b\x9b\x07[]m\r\n\u200d\ufe0f\u0301\u0316\u0345\u3099\uff9e\u1100\u1161ßİかｶﬁ中a"]
SECRET_PIECES = [
    *("password", "token", "_key", "Bearer ", "curl -u ", "mysql -p", "://a:", "Cookie: sid=", "ghp_", "eyJ"),
    *("x9Kq2LmZ7pW4", "-----BEGIN PRIVATE KEY-----", "[redacted:password]", "密码", *"=: \"'\\\n@.é"),
]
JSON_PIECES = [*'{}[]",:\\\0\r', '{"a":', "\\ud800", "\\udc00", "NaN", "9" * 30, "1e999"]
AGENT_PIECES = [
    *("#### ", "> ", "  \n", "\n", "```\n", "a.py\n", "> Applied edit to a.py  \n", "> Tokens: 1.5k sent"),
    *("<read_file>", "</read_file>", "<path>", "Exit code: 1\n", "Output:\n", "file://", "2026-03-10", "T12"),
    *PATCH_PIECES[-5:],
]
PROPERTIES = {
    patches_count_their_own_lines: PATCH_PIECES,
    a_replacement_gives_both_texts_back: [*"|\n+- ab"],
    any_command_line_can_be_taken_apart: SHELL_PIECES,
    any_text_is_a_query: QUERY_PIECES,
    sanitising_leaves_no_control_and_is_stable: TEXT_PIECES,
    folding_is_stable_and_maps_back: TEXT_PIECES,
    redaction_takes_out_only_what_it_reports: SECRET_PIECES,
    repair_gives_storable_records: JSON_PIECES,
    agents_own_layouts_never_raise: AGENT_PIECES,
}
"""Each with pieces of the syntax that it parses, which random text would never hit."""
