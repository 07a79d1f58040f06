"""Answers with no config file, which the commands and Python share."""
