"""Sort once: a model's scores become a staircase of integer counts."""
