"""Structs and small routines that the kernel's other packages share."""
