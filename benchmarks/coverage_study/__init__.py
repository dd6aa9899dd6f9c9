"""The parts of `interval_coverage.py`."""
