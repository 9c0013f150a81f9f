"""What a machine is called. Its id, which never changes, is its archive's."""

import os
import re

from dejatui.index.scope import LOCAL


def own_name() -> str:
    named = os.environ.get("DEJATUI_MACHINE") or os.environ.get("DEJA_MACHINE")
    return usable_name(named or os.uname().nodename.partition(".")[0])


def usable_name(name: str) -> str:
    """One that `from:` can name, and that cannot pass for this machine's own sessions."""
    name = "-".join(re.findall(r"[\w.-]+", name[:256])).lstrip(".-")[:64] or "unnamed"
    return f"{name}-host" if name.lower() == LOCAL else name
