"""A few numbers for each row, whose inner products stand for a kernel."""
