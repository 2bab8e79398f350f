"""Figures of plain tables. matplotlib is loaded only when one is drawn."""
