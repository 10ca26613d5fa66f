"""Passes that rewrite a module."""
