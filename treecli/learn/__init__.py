"""How a model is learned. `fit` has the whole recipe."""
