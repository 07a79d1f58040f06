"""Kernel PCA: the estimator, its solvers and its saved models."""
