"""The compiled inner loops. All Numba code lives here, so that one digest keys its cache."""
