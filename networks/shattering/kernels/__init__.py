"""The numba kernels. Importing one takes 0.4 s, so they are imported lazily, for large input only."""
