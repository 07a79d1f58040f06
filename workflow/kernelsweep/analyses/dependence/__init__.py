"""`kind: dependence`: scores of X against Y."""
