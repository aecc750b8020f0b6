"""Loading a model with transformers."""

from collections.abc import Iterator
from contextlib import contextmanager

from bodylib.errors import InputError


@contextmanager
def hub_model(what: str) -> Iterator[None]:
    """A failure names `what` was loaded. Warnings of spare weights are hidden, so refuse missing ones yourself."""
    from transformers import logging

    verbosity = logging.get_verbosity()
    try:
        logging.set_verbosity_error()
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load {what}: {str(error).splitlines()[0]}") from error
    finally:
        logging.set_verbosity(verbosity)
