"""The two papers, our own recipe, and the controls."""
