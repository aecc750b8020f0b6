"""Other people's files: tables, pictures, scores, surveys and datasets."""
