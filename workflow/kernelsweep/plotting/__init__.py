"""Tables in, Figure out: what plots share, and the plots that serve several kinds of analysis."""
