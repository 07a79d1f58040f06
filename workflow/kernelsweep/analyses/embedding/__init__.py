"""`kind: embedding`: kernel PCA."""
