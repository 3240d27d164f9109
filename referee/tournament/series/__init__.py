"""One series: how it deals, what it counts and when it stops. None of this does I/O."""
