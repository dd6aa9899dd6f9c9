"""How sure one can be: variances from influence values or resamples, then limits and tests."""
