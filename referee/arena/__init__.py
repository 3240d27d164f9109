"""Plays match jobs with real bot processes: both transports, think time, faults and workers."""
