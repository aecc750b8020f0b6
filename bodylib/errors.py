"""The error for input that a user can mend."""

from collections.abc import Sequence


class InputError(ValueError):
    """A file or setting is wrong. The command line prints the message without a traceback."""


def listing(items: Sequence[object], *, most: int = 10, separator: str = ", ") -> str:
    """The first `most` items as text, and how many were left out."""
    shown = separator.join(str(item) for item in list(items[:most]))
    return shown if len(items) <= most else f"{shown}{separator}and {len(items) - most:,} more"
