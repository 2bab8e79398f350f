"""Slow twins, cohorts and simulated trials, which the tests and the benchmarks share."""
