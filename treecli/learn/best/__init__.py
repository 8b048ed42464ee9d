"""Choosing among the other learners, and blending them."""
