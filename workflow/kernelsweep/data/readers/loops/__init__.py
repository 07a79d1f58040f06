"""Compiled loops for reading."""
