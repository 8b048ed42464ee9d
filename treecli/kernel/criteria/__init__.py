"""The measures of impurity, each a class in a file of its own. base.pxd says what a criterion must do."""
