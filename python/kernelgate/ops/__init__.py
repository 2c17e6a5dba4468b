"""Ops whose reference is a PyTorch function, and kernels that are any callable. See docs/python.md."""
