"""Plays batches of matches on a Dask cluster."""
