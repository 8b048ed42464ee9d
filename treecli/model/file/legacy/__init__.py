"""All that only files and pickles of earlier releases need. Each is restated in the current format, and then read."""
