"""`search` and `last`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser, count
from dejatui.cli.filters import declare_filters, filtered
from dejatui.cli.indexing import up_to_date
from dejatui.cli.output import Ink, print_json, session_json, tell
from dejatui.text.labels import counted, day_label, marks_of, speaker
from dejatui.text.sanitise import sanitise

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.search.query import Query
    from dejatui.search.results import Hit, Page

PAGE = 20


def declare_search(parser: Parser) -> None:
    parser.add_argument("query", nargs="*", default=[], metavar="QUERY", help='words, "a phrase" and filters')
    parser.add_argument(
        "--limit", type=count, default=PAGE, metavar="N", help=f"hits to print (default {PAGE})"
    )
    parser.add_argument("--offset", type=count, default=0, metavar="N", help="hits to skip")
    parser.add_argument("--all", action="store_true", help="print every hit")
    _declare_filters(parser)
    parser.add_argument(
        "--re", action="store_true", help="take QUERY as a regular expression (RE2), ignoring case"
    )
    parser.add_argument("--no-embed", action="store_true", help="match by words alone")


def declare_last(parser: Parser) -> None:
    parser.add_argument(
        "limit", nargs="?", type=count, metavar="N", help=f"sessions to print (default {PAGE})"
    )
    parser.add_argument("--all", action="store_true", help="include junk, and without N print every session")
    _declare_filters(parser)


def run_search(options: Options) -> None:
    from dejatui.search.query import Query, parse

    text = sanitise(" ".join(options.query))
    query = Query(pattern=text) if options.re else parse(text)
    limit = None if options.all else options.limit
    library, query, page, stale = _find(
        options, query, limit, options.offset, "" if options.no_embed else text
    )
    notes, more_notes = _leading_notes(options, library, query, page)
    tell(filter(None, (page.notice, *(["No session matches."] if notes and not page.total else page.notes))))
    if options.json:
        print_json(
            {
                "query": text,
                "total": page.total,
                "total_exact": page.total_exact,
                "stemmed": any(hit.variants for hit in page.hits),
                "stale": stale,
                "hits": list(map(_hit_json, page.hits)),
                "notes": notes,
                "more_notes": more_notes,
            }
        )
    else:
        print(*notes, sep="\n", end="\n" * bool(notes))
        tell(["More notes match: `dejatui notes search --all-projects` lists them."] * more_notes)
        _print_page(page, options.offset, f"--offset {options.offset + len(page.hits)} or --all")


def run_last(options: Options) -> None:
    from dejatui.search.query import Query

    limit = PAGE if options.limit is None and not options.all else options.limit
    _, _, page, stale = _find(options, Query(), limit, 0)
    tell(page.notes)
    if options.json:
        sessions = [session_json(hit.session) for hit in page.hits]
        print_json({"sessions": sessions, "total": page.total, "stale": stale})
    else:
        _print_page(page, 0, "--all")


def _declare_filters(parser: Parser) -> None:
    declare_filters(parser, "role")
    parser.add_argument("--session", metavar="ID", help="one session")


def _find(
    options: Options, query: "Query", limit: int | None, offset: int, meaning: str = ""
) -> "tuple[Library, Query, Page, bool]":
    query = filtered(query, options)

    def ask(library: "Library", is_cancelled: Callable[[], bool]) -> "tuple[Library, Query, Page]":
        from dejatui.search.engine import search

        scoped = query if options.session is None else query.in_session(library.catalog.find(options.session))
        page = search(library, scoped, limit, offset, with_junk=options.all, is_cancelled=is_cancelled)
        return library, scoped, page

    (library, scoped, page), update = up_to_date(ask)

    from dejatui.search.engine import meaning_could_change, search_again_by_meaning

    if meaning and meaning_could_change(library, scoped, page, limit):
        page = search_again_by_meaning(library, scoped, limit, offset, meaning)
    return library, scoped, page, update.stale


def _leading_notes(
    options: Options, library: "Library", query: "Query", page: "Page"
) -> tuple[list[Any], bool]:
    """As JSON or as rows, and whether there are more. Nothing is loaded for someone who has no notes."""
    from dejatui.index.note_schema import may_have_notes, working_folder

    folder = working_folder(options.demo)
    if options.offset or not may_have_notes(library.db, library.folders, folder):
        return [], False

    from dejatui.cli.note_output import leading_row, note_hit_json, note_json
    from dejatui.notes.leading import leading_notes

    found, more = leading_notes(library, folder, query, page)
    if options.json:
        return [note_json(note) | note_hit_json(hit) for note, hit in found], more
    return [leading_row(note, hit, Ink()) for note, hit in found], more


def _hit_json(hit: "Hit") -> dict[str, Any]:
    return {
        **session_json(hit.session),
        "tier": hit.tier,
        "score": float(f"{hit.score:.4g}"),
        "matches": hit.matches,
        "matches_exact": not hit.more_matches,
        "variants": {typed: [used] for typed, used in hit.variants},
        "missing": hit.missing,
        "cosine": None if hit.cosine is None else round(hit.cosine, 3),
        "snippets": [snippet._asdict() for snippet in hit.snippets],
    }


def _print_page(page: "Page", offset: int, how_to_go_on: str) -> None:
    ink = Ink()
    projects = max((len(hit.session.project) for hit in page.hits), default=0)
    agents = max((len(hit.session.harness) for hit in page.hits), default=0)
    for hit in page.hits:
        session = hit.session
        facts = f"{session.harness:{agents}}  {session.project:{projects}}  {day_label(session.updated):11}"
        matches = f"({hit.matches_label} match{'es' * (hit.matches > 1)})" if hit.match else ""
        columns = (hit.mark, ink.dim(session.id), facts, ink.bold(session.title), matches, marks_of(session))
        print("  ".join(filter(None, columns)))
        if hit.reason:
            print("    " + ink.dim(f"{hit.tier}: {hit.reason}"))
        for snippet in hit.snippets:
            label = ink.dim(f"{speaker(snippet.role, session):7}")
            print(f"    {label} {ink.highlighted(snippet.text, snippet.highlights)}")
    if page.more and page.hits:
        tell([f"{offset + 1} to {offset + len(page.hits)} of {page.total_label}. For more: {how_to_go_on}"])
    if offset >= page.total > 0 and not page.hits:
        tell([f"--offset {offset} is past the last of {page.total_label}."])
    if page.junk and page.hits:
        tell([f"{counted(page.junk, 'junk session')} left out."])
