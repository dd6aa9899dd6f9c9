"""What the analyses return: frozen dataclasses with their tables and their own description."""
