"""The tree of a given depth with the least training impurity, or the best that a fixed amount of work finds."""
