"""What stands for an object that does not cross."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Handle:
    """An object that stays on the side where it was made."""

    number: int
    type_name: str
