"""The parts of a config that every kind of analysis shares."""
