"""Each speed beside its baseline, from one run. benchmarks/README.md has the method."""
