"""Running notebooks: profiles, the stage cache, the report and the command line."""
