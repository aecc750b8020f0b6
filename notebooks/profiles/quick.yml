# A first run, and CI. Its settings are the defaults in the notebooks' parameters cells.
profile: quick
