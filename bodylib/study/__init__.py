"""Runs: their notebooks, settings, folders and reports."""
