"""Facts about a function that leave it unchanged."""
