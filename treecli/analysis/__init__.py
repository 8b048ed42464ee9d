"""A model, and perhaps some rows, to typed results. Their fields are the commands' JSON; views/ words them."""
