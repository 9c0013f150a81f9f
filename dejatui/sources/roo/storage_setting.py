"""The editor setting that moves Roo Code's store."""

import os
import re

from dejatui.sources.locations import read_agent_settings

# The file is JSON with comments, which no decoder that we have accepts.
_SETTING = rb'(?m)^(?:(?!//).)*?"(?:roo-cline|kilo-code)\.customStoragePath"\s*:\s*"([^"]+)"'


def moved_stores(settings: str) -> list[str]:
    try:
        content = read_agent_settings(settings)
    except OSError:
        return []
    found = re.findall(_SETTING, content) if b".customStoragePath" in content else []
    return [path for path in (os.path.expanduser(os.fsdecode(one)) for one in found) if os.path.isabs(path)]
