"""opspec tests tensor kernels, and tells rounding from bugs."""

# The `opspec` command imports this file at every start, so it must not import NumPy or PyTorch.
