"""The explorer. Only `widget` needs ipywidgets."""
