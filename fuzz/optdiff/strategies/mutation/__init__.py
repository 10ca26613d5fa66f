"""Edits that keep a seed valid."""
