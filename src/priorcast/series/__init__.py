"""The series backend: exact statistics of a history, weighed by a small transformer."""
