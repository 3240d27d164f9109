"""Each speed beside its baseline, from one run. docs/performance.md has the method."""
