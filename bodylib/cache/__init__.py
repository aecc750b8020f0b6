"""Costly results, each made once."""
