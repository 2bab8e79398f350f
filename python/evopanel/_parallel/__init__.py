"""Threads, clusters and checkpoints."""
