"""Explicit vector instructions for kernels, and the matrix product that is built on them."""
