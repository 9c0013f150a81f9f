"""The page: a timeline of sessions that can be filtered, as one HTML file that loads nothing."""

import base64
import hashlib
import json
import re
from collections import Counter, defaultdict
from datetime import date

from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.index.scope import Scope
from dejatui.stats.artifacts import filled, template
from dejatui.stats.ledger import Ledger, Work, read_ledger
from dejatui.text.sanitise import one_line

_TITLE_CHARACTERS = 60
_EPOCH = date(1970, 1, 1)


def page_of(library: Library, scope: Scope) -> str:
    ledger = read_ledger(library, scope, outgoing_mask(library))
    style, script = template("page.css"), template("page.js")
    data = json.dumps(_data(ledger), ensure_ascii=False, separators=(",", ":"))
    # With no `<` in it, nothing can end its element or open a comment.
    inert = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", data)
    hashes = {"style_hash": _hash(style), "script_hash": _hash(script)}
    return filled("page.html", {"style": style, "script": script, "data": inert, **hashes})


def _data(ledger: Ledger) -> dict[str, object]:
    """Names stand once, in `names`. Days count from 1970, so the reader's time zone moves nothing."""
    shares: dict[int, list[Work]] = defaultdict(list)
    for one in sorted(ledger.work, key=lambda one: -one.owner.updated):
        shares[one.owner.number].append(one)
    names: dict[str, int] = {}
    sessions = []
    for work in shares.values():
        owner, days = work[0].owner, Counter[date]()
        for one in work:
            days.update(one.days)
        labels = owner.harness, ledger.project_of(owner), ledger.machine_of(owner)
        sessions.append(
            [
                _cut_short(ledger.mask(owner.title)),
                *(names.setdefault(one_line(label), len(names)) for label in labels),
                sum(sum(spent) for one in work for spent in one.tokens.values()),
                [[(day - _EPOCH).days, days[day]] for day in sorted(days)],
                int(owner.subagent),
            ]
        )
    return {"names": list(names), "sessions": sessions}


def _cut_short(masked: str) -> str:
    """A title is often the opening prompt. No half word is left: it may be a secret, cut before masking."""
    title = one_line(masked)
    if len(title) <= _TITLE_CHARACTERS and not title.endswith("…"):
        return title
    return re.sub("[!-~]*…?$", "", title[: _TITLE_CHARACTERS + 1])[:_TITLE_CHARACTERS].rstrip() + "…"


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
