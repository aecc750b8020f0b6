"""Manifests, ratings, dataset readers, splits and crops."""
