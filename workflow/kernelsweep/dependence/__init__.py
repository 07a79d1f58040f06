"""Measures of dependence, for one pair of variables or for many."""
