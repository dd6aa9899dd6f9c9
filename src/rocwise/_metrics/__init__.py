"""The metrics, a family to a file. `registry` lists them."""
