"""The CPU back end: compiled loops over tiles that fit a core's cache."""
