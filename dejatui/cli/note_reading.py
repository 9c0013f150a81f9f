"""`notes search`, `list`, `load`, `show` and `stats`."""

from itertools import islice
from typing import TYPE_CHECKING

from dejatui.cli.arguments import Options, Parser, count
from dejatui.cli.note_input import declare_id, declare_sides, opened_notebook
from dejatui.cli.note_output import note_hit_json, note_hit_row, note_json, print_tally
from dejatui.cli.output import Ink, print_json, tell
from dejatui.index.notes.note import TYPES
from dejatui.notes.notebook import Notebook, Selection
from dejatui.text.sanitise import one_line, sanitise

if TYPE_CHECKING:
    from dejatui.notes.searching import NoteHit
    from dejatui.search.query import Query

_PAGE, _LOADED = 20, 20
_SIDES = ("only your own notes", "only those in .agents/MEMORY.md")


def declare_search(parser: Parser) -> None:
    parser.add_argument("query", nargs="*", default=[], metavar="QUERY", help='words, "a phrase" and filters')
    parser.add_argument(
        "--command", dest="command_line", metavar="TEXT", help="only notes with a trigger that this holds"
    )
    parser.add_argument("--limit", type=count, default=_PAGE, metavar="N", help=f"default {_PAGE}")
    parser.add_argument("--all", action="store_true", help="print every note found")
    parser.add_argument("--re", action="store_true", help="take QUERY as a regular expression (RE2)")
    _declare_listing(parser)


def declare_list(parser: Parser) -> None:
    parser.add_argument("--limit", type=count, metavar="N", help="notes to print")
    parser.add_argument("--all", dest="archived", action="store_true", help="the same as --archived")
    _declare_listing(parser)


def declare_load(parser: Parser) -> None:
    parser.add_argument("--context", default="", metavar="TEXT", help="put notes about this first")
    parser.add_argument("--limit", type=count, default=_LOADED, metavar="N", help=f"default {_LOADED}")
    declare_sides(parser, *_SIDES)


declare_show = declare_id


def declare_stats(parser: Parser) -> None:
    declare_sides(parser, *_SIDES)
    _declare_projects(parser)


def run_search(options: Options) -> None:
    limit = None if options.all else options.limit
    _list(options, sanitise(" ".join(options.query)), options.command_line, limit)


def run_list(options: Options) -> None:
    _list(options, "", None, options.limit)


def run_load(options: Options) -> None:
    from dejatui.notes.recall import note_line, opening_of
    from dejatui.text.framing import framed

    notebook = opened_notebook(options)
    notes = opening_of(notebook, _sides_of(options, notebook.here), options.limit, options.context)
    tasks = [] if options.personal else notebook.tasks
    if options.json:
        print_json({"notes": list(map(note_json, notes)), "tasks": tasks})
        return
    parts = {"Notes:": list(map(note_line, notes)), "Tasks in progress, from the repository:": tasks}
    if text := "\n\n".join("\n- ".join([title, *lines]) for title, lines in parts.items() if lines):
        print(framed(text))
    else:
        tell(["There are no notes here yet. `dejatui remember TEXT` saves one."])


def run_show(options: Options) -> None:
    from dejatui.notes.forgetting import source_session
    from dejatui.notes.recall import origin_label
    from dejatui.text.labels import home_label, minute_label

    notebook = opened_notebook(options)
    note = notebook.find(options.id)
    session = source_session(notebook.library, note)
    if options.json:
        print_json({"notes": [note_json(note) | {"session_id": session and session.id}]})
        return
    offset = "" if note.message is None else f" --offset {note.message}"
    related = (one for one in map(notebook.get, note.related) if one)
    facts = [
        ("id", note.id),
        ("type", ", ".join(filter(None, (note.type, origin_label(note))))),
        ("project", home_label(note.project) or "global"),
        ("topic", note.topic),
        ("state", note.state + (note.merged_into and f", merged into {note.merged_into}")),
        ("confidence", f"{note.confidence:.2f}"),
        ("created", minute_label(note.created or None)[: 10 if note.shared else None]),
        ("made from", f"dejatui show {session.id}{offset}" if session else ""),
        *(("trigger", trigger) for trigger in note.triggers),
        *(("related", f"{one.id}  {one_line(one.text)[:80]}") for one in related),
        *(
            ("used", f"{minute_label(time)}  {kind}  {remark}".strip())
            for time, kind, remark in note.uses[-10:]
        ),
    ]
    ink = Ink()
    print(note.text, "", *(f"{ink.dim(f'{name:11}')}{value}" for name, value in facts if value), sep="\n")


def run_stats(options: Options) -> None:
    from dejatui.notes.searching import search_notes
    from dejatui.notes.tally import tally_of

    notebook = opened_notebook(options)
    found = search_notes(notebook, _query(options, ""), _selection(options, notebook)._replace(retired=True))
    print_tally(options, tally_of([note for note, _ in found])._asdict())


def _sides_of(options: Options, selection: Selection) -> Selection:
    return selection._replace(personal=not options.team, team=not options.personal)


def _declare_listing(parser: Parser) -> None:
    parser.add_argument("--offset", type=count, default=0, metavar="N", help="notes to skip")
    parser.add_argument("--type", type=str.lower, choices=TYPES, help="only notes of one type")
    parser.add_argument("--archived", action="store_true", help="include archived and invalidated notes")
    declare_sides(parser, *_SIDES)
    _declare_projects(parser)


def _declare_projects(parser: Parser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--project", metavar="P", help="a name or path, instead of the project you are in")
    where.add_argument("--global", dest="everywhere", action="store_true", help="only global notes")
    where.add_argument("--all-projects", action="store_true", help="the notes of every project")


def _selection(options: Options, notebook: Notebook) -> Selection:
    """Outside any repository there is no project to keep to."""
    selection = _sides_of(options, notebook.here)
    if options.everywhere:
        return selection._replace(projects=[""])
    narrow = notebook.place and notebook.place.in_repository and not options.all_projects
    return selection if narrow else selection._replace(projects=None)


def _query(options: Options, text: str) -> "Query":
    from dejatui.search.query import Query, parse

    query = Query(pattern=text) if text and options.re else parse(text)
    return (options.project and query.filtered("project", sanitise(options.project))) or query


def _list(options: Options, text: str, command: str | None, limit: int | None) -> None:
    notebook = opened_notebook(options)
    selection = _selection(options, notebook)._replace(retired=options.archived, type=options.type)

    def found(selection: Selection, start: int, stop: int | None) -> "list[NoteHit]":
        from dejatui.notes.searching import search_notes

        return list(
            islice(search_notes(notebook, _query(options, text), selection, command=command), start, stop)
        )

    hits = (
        found(selection, options.offset, None if limit is None else options.offset + limit + 1)
        if notebook.sources
        else []
    )
    more = limit is not None and len(hits) > limit
    hits = hits[:limit]
    if options.json:
        print_json({"notes": [note_json(note) | note_hit_json(hit) for note, hit in hits], "more": more})
        return
    ink = Ink()
    elsewhere = any(note.project not in (notebook.here.projects or ()) for note, _ in hits)
    for note, hit in hits:
        print(note_hit_row(note, hit, ink, elsewhere))
    if more:
        tell([f"There are more: --offset {options.offset + len(hits)}"])
    elif not hits and not notebook.sources:
        tell(["There are no notes yet. `dejatui remember TEXT` saves one."])
    elif not hits:
        wider = {
            "Another project has one: --all-projects": selection._replace(projects=None),
            "An archived or invalidated one is left out: --archived": selection._replace(retired=True),
        }
        beyond = options.offset, options.offset + 1
        hints = [hint for hint, other in wider.items() if other != selection and found(other, *beyond)]
        tell(["No note was found.", *hints])
