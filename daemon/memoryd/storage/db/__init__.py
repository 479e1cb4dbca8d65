"""The file, its formats and its transactions."""
