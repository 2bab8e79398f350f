"""Tests, intervals and single fits."""
