"""The jobs that several kinds of analysis share. Each module's `run` makes one artifact."""
