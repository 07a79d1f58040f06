"""Users' files in, arrays out."""
