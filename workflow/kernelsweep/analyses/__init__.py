"""What a config can ask for: a package for each kind of analysis, and what they share."""
