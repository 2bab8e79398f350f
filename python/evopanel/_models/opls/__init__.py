"""OPLS, alone and in a hierarchy of blocks."""
