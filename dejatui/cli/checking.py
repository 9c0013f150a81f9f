"""`sources` and `doctor`."""

from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.indexing import updated_library
from dejatui.cli.output import Ink, print_json
from dejatui.config import folders
from dejatui.install.findings import Finding
from dejatui.text.labels import counted, home_label, size_label
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.health import Store
    from dejatui.install.checks import Wired

_PATHS_SHOWN = 4


def declare_sources(_: Parser) -> None:
    """It has no flags of its own."""


declare_doctor = declare_sources


def run_sources(options: Options) -> None:
    library, _ = updated_library()

    from dejatui.health import stores

    found = stores(library)
    if options.json:
        print_json({"stores": list(map(_store_json, found))})
        return
    ink = Ink()
    print(ink.dim(f"{'agent':15} {'state':11} {'sessions':>8} {'size':>8} {'skipped':>8} {'redacted':>8}"))
    for store in found:
        held = store.holdings
        figures = f"{held.sessions:8,} {size_label(store.size):>8} {held.skipped:8,} {held.redactions:8,}"
        figures *= bool(store.files or held.sessions)
        print(f"{ink.bold(f'{store.name:15}')} {store.state:11} {figures}".rstrip())
        more = [f"and {len(store.paths) - _PATHS_SHOWN} more"] * (len(store.paths) > _PATHS_SHOWN)
        print(
            *(ink.dim(f"  {line}") for line in [*map(home_label, store.paths[:_PATHS_SHOWN]), *more]),
            sep="\n",
        )


def run_doctor(options: Options) -> None:
    from dejatui.health import diagnose
    from dejatui.install.checks import check_wiring

    (found, index), wiring = diagnose(folders()), check_wiring()
    if options.json:
        about = {
            "state": index.state,
            "path": one_line(index.path),
            "problems": _findings_json(index.findings),
        }
        servers = list(map(_wiring_json, wiring))
        print_json({"stores": list(map(_store_json, found)), "index": about, "mcp": servers})
        return
    missing = [store for store in found if store.state == "missing" and not store.findings]
    for store in found:
        if store not in missing:
            _print_state(store.name, store.state, counted(store.files, "file"), store.findings)
    _print_state("index", index.state, home_label(index.path), index.findings)
    if missing:
        print(f"\nmissing: {', '.join(store.name for store in missing)}")
        print("If you use one of these, `dejatui sources` shows where it was looked for.")
    _print_wiring(wiring)


def _print_wiring(wiring: "list[Wired]") -> None:
    print("\nMCP server and hooks")
    for one in wiring:
        if one.is_found:
            hooks = ", hooks wired" if one.hooks == "wired" else ", hooks not-wired" * bool(one.hooks)
            detail = home_label(one.path) + hooks * ("wired" in (one.state, one.hooks))
            _print_state(one.name, f"{one.state:14}", detail, one.findings)
    if absent := [one.name for one in wiring if not one.is_found]:
        print(f"config-missing: {', '.join(absent)}")
    if any(one.is_found and one.state != "wired" and not one.findings for one in wiring):
        print("`dejatui install --auto` wires the rest, or prints what to add by hand.")


def _print_state(name: str, state: str, detail: str, findings: list[Finding]) -> None:
    ink = Ink()
    print(f"{ink.bold(f'{name:15}')} {state:11} {detail}")
    for problem, remedy in findings:
        print(f"  {problem}\n    {ink.dim(remedy)}")


def _findings_json(findings: list[Finding]) -> list[dict[str, str]]:
    return [finding._asdict() for finding in findings]


def _store_json(store: "Store") -> dict[str, Any]:
    return {
        "name": store.name,
        "label": store.label,
        "state": store.state,
        "paths": list(map(one_line, store.paths)),
        "files": store.files,
        "bytes": store.size,
        **store.holdings._asdict(),
        "problems": _findings_json(store.findings),
    }


def _wiring_json(wired: "Wired") -> dict[str, Any]:
    return {
        "name": wired.name,
        "state": wired.state,
        "path": one_line(wired.path),
        "hooks": wired.hooks,
        "problems": _findings_json(wired.findings),
    }
