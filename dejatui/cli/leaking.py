"""`leaks`."""

from typing import TYPE_CHECKING

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.confirming import confirm, declare_confirmation
from dejatui.cli.indexing import up_to_date, update_index, updated_library
from dejatui.cli.output import Ink, iso_time, print_json, tell
from dejatui.errors import UsageError
from dejatui.text.labels import counted, day_label

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.leaks.listing import Leak

_CONTEXT_WIDTH = 100
_IDS_SHOWN = 8


def declare_leaks(parser: Parser) -> None:
    one_of = parser.add_mutually_exclusive_group()
    one_of.add_argument("--rotated", metavar="FINGERPRINT", help="mark a secret as replaced")
    one_of.add_argument("--not-a-secret", metavar="FINGERPRINT", help="mark a false alarm")
    one_of.add_argument("--open", metavar="FINGERPRINT", help="take either mark back")
    one_of.add_argument(
        "--apply", action="store_true", help="rewrite stored text with new patterns of config.toml"
    )
    declare_confirmation(parser)


def run_leaks(options: Options) -> None:
    if options.dry_run and not options.apply:
        raise UsageError("--dry-run goes with --apply.")
    if options.apply:
        _apply(updated_library(wait=True)[0], options)
        return

    def ask(library: "Library", _: object) -> "tuple[Library, list[Leak]]":
        from dejatui.leaks.listing import leaks

        return library, leaks(library)

    (library, found), update = up_to_date(ask)
    for state in ("rotated", "not-a-secret", "open"):
        if (start := getattr(options, state.replace("-", "_"))) is not None:
            from dejatui.index.writing.marks import set_leak_state
            from dejatui.leaks.listing import find_leak

            set_leak_state(library, find_leak(found, start), state)
            _, found = ask(library, None)
    if options.json:
        listed = [
            {
                "fingerprint": leak.fingerprint,
                "kind": leak.kind,
                "state": leak.state,
                "context": leak.context.within(_CONTEXT_WIDTH),
                "sessions": [session.id for session, _ in leak.places],
                "first_seen": iso_time(leak.first_seen),
                "last_seen": iso_time(leak.last_seen),
            }
            for leak in found
        ]
        print_json({"leaks": listed, "stale": update.stale})
        return
    ink = Ink()
    for leak in found:
        seen = " to ".join(dict.fromkeys(map(day_label, (leak.first_seen, leak.last_seen))))
        ids = " ".join(session.id for session, _ in leak.places[:_IDS_SHOWN]) + " …" * (
            len(leak.places) > _IDS_SHOWN
        )
        print(f"{ink.dim(leak.fingerprint)}  {ink.bold(leak.kind)}  {leak.state}  {seen}")
        print(f"    {leak.context.within(_CONTEXT_WIDTH)}")
        print(f"    {ink.dim(counted(len(leak.places), 'session'))}: {ids}")
    tell([] if found else ["No secret has been masked."])


def _apply(library: "Library", options: Options) -> None:
    from dejatui.leaks.patterns import check_unchanged, preview_patterns

    pending, effects = library.policy.pending, preview_patterns(library)
    lines = [] if effects else ["No pattern is waiting to be applied."]
    for effect in effects:
        lines.append(effect.summary)
        lines += [f"    {example.within(_CONTEXT_WIDTH)}" for example in effect.examples]
        lines += [
            f"    only copy, cannot be undone: {one.id}  {one.title[:60]}" for one in effect.only_copies
        ]
    (tell if options.json else lambda shown: print(*shown, sep="\n"))(lines)
    if effects and not options.dry_run:
        confirm(options, "Rewrite the stored text?")
        check_unchanged(library, pending)
        update_index(library, wait=True, approve_patterns=True)
    if options.json:
        patterns = [
            {"kind": one.kind, "values": one.values, "sessions": [held.id for held in one.sessions]}
            for one in effects
        ]
        print_json({"dry_run": options.dry_run, "patterns": patterns})
