from collections import Counter
from pathlib import Path

import pytest

from dejatui.screens.actions import ACTIONS, Keymap, contexts_of
from dejatui.screens.authors import AuthorsScreen
from dejatui.screens.base import ActionScreen
from dejatui.screens.blame import BlameScreen
from dejatui.screens.confirming import ChoosingScreen, ConfirmScreen
from dejatui.screens.drafting import DraftScreen
from dejatui.screens.excluding import ExclusionsScreen
from dejatui.screens.fixes import FixesScreen
from dejatui.screens.forgotten import ForgottenScreen
from dejatui.screens.help import HelpScreen
from dejatui.screens.leaks import LeaksScreen
from dejatui.screens.listing import ListScreen, TickScreen
from dejatui.screens.notes import NotesScreen
from dejatui.screens.picker import PickerScreen
from dejatui.screens.prompt import PromptScreen
from dejatui.screens.redactions import DiffScreen
from dejatui.screens.search import SearchScreen
from dejatui.screens.stats import StatsScreen
from dejatui.screens.stores import SourcesScreen
from dejatui.screens.transcript import TranscriptScreen

SCREENS = (
    *(SearchScreen, TranscriptScreen, PickerScreen, HelpScreen, PromptScreen, DiffScreen, LeaksScreen),
    *(ForgottenScreen, ExclusionsScreen, SourcesScreen, ConfirmScreen, ChoosingScreen),
    *(BlameScreen, AuthorsScreen),
)
OWNERS = {screen.CONTEXT: screen for screen in SCREENS}
OWNERS |= {"fixes": FixesScreen, "stats": StatsScreen, "notes": NotesScreen, "draft": DraftScreen}
OWNERS |= {"app": ActionScreen, "find": TranscriptScreen, "list": ListScreen, "ticks": TickScreen}
WITH_HELP = sorted(
    context
    for context in OWNERS
    if any(one.name == "help" for one in Keymap().actions(*contexts_of(context)))
)


def test_every_action_has_its_method():
    assert [action.id for action in ACTIONS if not hasattr(OWNERS[action.context], action.method)] == []


@pytest.mark.parametrize("context", sorted(OWNERS))
def test_no_key_has_two_meanings_on_one_screen(context):
    keymap = Keymap()
    keys = Counter(
        key for action in keymap.actions(*set(contexts_of(context))) for key in keymap.keys(action.id)
    )
    assert [key for key, uses in keys.items() if uses > 1] == []


@pytest.mark.parametrize("context", WITH_HELP)
def test_help_gives_the_id_of_every_action(context):
    shown = " ".join(line.plain for line in HelpScreen(Keymap(), context)._manual.draw(80, 1000)).split()
    ids = [action.id for action in Keymap().actions(*contexts_of(context))]
    assert [word for word in shown if word in ids] == ids


def test_the_manual_names_the_actions_that_no_help_screen_lists():
    manual = (Path(__file__).parents[2] / "docs" / "keys.md").read_text(encoding="utf-8")
    helped = {context for screen in WITH_HELP for context in contexts_of(screen)}
    rows = {line.split("`")[1]: line for line in manual.splitlines() if line.startswith("| `")}
    assert [
        one.id
        for one in ACTIONS
        if one.context not in helped and f"`{one.name}`" not in rows[f"{one.context}."]
    ] == []
