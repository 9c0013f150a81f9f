"""What the `notes` commands have in common: arguments, and the notebook that they read."""

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.output import tell
from dejatui.index.library import Library
from dejatui.notes.notebook import Notebook
from dejatui.notes.refreshing import current_notebook


def declare_id(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a note's id, or the start of it")


def declare_sides(parser: Parser, personal: str, team: str) -> None:
    sides = parser.add_mutually_exclusive_group()
    sides.add_argument("--personal", action="store_true", help=personal)
    sides.add_argument("--team", action="store_true", help=team)


def opened_notebook(options: Options) -> Notebook:
    notebook = current_notebook(Library(), options.folder)
    tell(notebook.warnings)
    return notebook
