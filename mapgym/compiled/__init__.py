"""What the compiled kernels are written with: decorators, records, vectors and random numbers."""
