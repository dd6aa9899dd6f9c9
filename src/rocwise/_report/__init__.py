"""From a `Document` and its pictures to text or a file. Nothing here computes a statistic."""
