"""From videos and whole scenes to crops of one person."""
