"""Pictures: marks.py has the elements and colours, plot.py puts them on axes, and the rest are charts."""
