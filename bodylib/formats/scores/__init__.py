"""Files of scores, ours and other systems'."""
