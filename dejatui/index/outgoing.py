"""Masking stored text on its way to a model, an endpoint or an export."""

from collections.abc import Callable

from dejatui.index.library import Library
from dejatui.model import Session


def outgoing_session(library: Library, session: Session) -> Session:
    return session.masked(outgoing_mask(library))


def outgoing_mask(library: Library) -> Callable[[str], str]:
    """For text read through the library, which needs nothing more unless redaction is off.

    Text from anywhere else, such as a query, goes through `clean.mask_for_export`.
    """
    if library.policy.masking.enabled:
        return str

    from dejatui.index.clean import mask_for_export

    return mask_for_export(library.folders)
