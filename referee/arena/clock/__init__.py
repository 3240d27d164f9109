"""Measures think time, so that the machine's load is charged to nobody."""
