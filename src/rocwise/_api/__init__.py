"""The public functions. Each checks its input, runs the numerics, and builds a result."""
