"""The editor setting that moves Roo Code's store."""

import os
import re

from dejatui.sources.files import open_regular

# The file is JSON with comments, which no decoder that we have accepts.
_SETTING = rb'(?m)^(?:(?!//).)*?"(?:roo-cline|kilo-code)\.customStoragePath"\s*:\s*"([^"]+)"'


def moved_stores(settings: str) -> list[str]:
    try:
        with open_regular(settings) as file:
            content = file.read()
    except OSError:
        return []
    found = re.findall(_SETTING, content) if b".customStoragePath" in content else []
    return [path for path in (os.path.expanduser(os.fsdecode(one)) for one in found) if os.path.isabs(path)]
