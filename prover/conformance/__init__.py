"""Checks that any kind of bounds or rows must pass, ours or a plug-in's."""
