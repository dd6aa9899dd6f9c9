"""Each kind of picture draws finished numbers. `canvas` puts one on axes or in a file."""
