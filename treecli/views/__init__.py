"""Results in words: as plain strings, as lines of Rich text, and as SVG charts."""
