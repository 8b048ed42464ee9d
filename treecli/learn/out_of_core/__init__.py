"""Learning from a table that is too large for memory, kept on disk as bins. Start reading at shards.py."""
