"""Grammars for the kinds of program that a pass needs, and that single statements never form."""
