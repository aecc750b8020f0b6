"""Results are remembered and shared, so nothing that they rest on may change."""

import numpy as np


def read_only[T](value: T) -> T:
    """The value, with writing turned off if it is an array, and in the arrays that it holds if it is a tuple."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, tuple):
        for item in value:
            read_only(item)
    return value


class Frozen:
    """Each attribute is set once, and is `read_only` from then on."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) or hasattr(type(self), name):
            raise AttributeError(f"{type(self).__name__}.{name} is read-only")
        super().__setattr__(name, read_only(value))
