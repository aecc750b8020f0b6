"""Reading and writing the tables that users edit: manifests, ratings and scores."""

from bodylib.formats.tables.frames import read_table, write_table
from bodylib.formats.tables.layout import Layout
from bodylib.formats.tables.text import MAX_BYTES, NoHeader, column_name, read_text
from bodylib.formats.tables.values import NUMBER, TRUTH, flags, numbers, truth, typed
