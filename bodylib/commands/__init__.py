"""The commands that report on scores and on models."""
