"""From a network to a file of its layers, and back."""
