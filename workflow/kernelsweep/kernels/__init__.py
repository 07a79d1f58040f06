"""The kernels, their bandwidth rules, and the resolver that settles their settings."""
