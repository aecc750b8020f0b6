"""Ratings: reading them, and collecting them."""
