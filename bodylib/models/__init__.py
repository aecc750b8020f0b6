"""The networks, and saving them."""
