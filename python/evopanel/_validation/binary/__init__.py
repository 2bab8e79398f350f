"""Measures for two groups: calibration, net benefit, the rates at a cut-off, and matching."""
