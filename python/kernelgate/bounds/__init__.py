"""Runs a PyTorch function in fp64, and derives from its ops how far a kernel may be from each result."""
