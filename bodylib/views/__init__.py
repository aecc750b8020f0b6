"""Figures, tables and sentences."""
