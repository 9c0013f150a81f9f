"""What a streamed parser keeps in its cursor."""

from typing import Any


class Remembering:
    REMEMBERED: tuple[str, ...] = ()
    """Attributes that hold JSON, and outlast a read."""

    def restore(self, state: dict[str, Any] | None) -> None:
        """Call it once they have their first values."""
        if state:
            for name in self.REMEMBERED:
                setattr(self, name, state[name])

    def remembered(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.REMEMBERED}
