"""From a staircase to an area, and to each row's influence on it."""
