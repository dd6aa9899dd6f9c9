"""From `Estimates` to limits and tests. `choose` says which recipe gives them."""
