"""A whole config with its results folder, as the Snakefile and the commands see it."""
