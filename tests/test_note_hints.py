from tests.history import dejatui
from tests.noting import saved


def test_a_page_past_the_last_note_points_to_no_note_that_does_not_exist():
    saved("Drain the queue first")
    assert dejatui("notes", "list", "--offset", "1").stderr == "No note was found.\n"
