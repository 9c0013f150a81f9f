"""Reading one session."""


def warm_up() -> None:
    """Loads what the first page needs."""
