"""Reading XML files: BRIAR's sidecars and sigsets."""

from pathlib import Path
from xml.etree import ElementTree

from bodylib.errors import InputError

MAX_BYTES = 500_000_000


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        # Entities are declared there, and a few lines of them can expand to gigabytes.
        raise ValueError("it has a DOCTYPE, which is not allowed")


def read_xml(path: str | Path) -> ElementTree.Element:
    """The file's root element. A file over `MAX_BYTES`, or with a DOCTYPE, is refused."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
        return ElementTree.parse(path, ElementTree.XMLParser(target=_Builder())).getroot()
    except (OSError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"Cannot read the XML file {path}: {getattr(error, 'strerror', None) or error}.") from error
