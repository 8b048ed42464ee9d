"""How a model is learned. Start at pipeline/fit.py; registry.py lists the learners."""
