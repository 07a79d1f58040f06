"""`kind: similarity`: every column, or layer, against every other."""
