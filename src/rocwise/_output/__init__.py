"""From a result to text, a picture or a file. Result classes are imported here only for typing."""
