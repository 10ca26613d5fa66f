"""The kinds of edit. Each is a function that lists every way to make that edit in a function."""
