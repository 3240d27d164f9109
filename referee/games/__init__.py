"""The built-in games, which `registry.py` lists, and the loader that finds any other."""
