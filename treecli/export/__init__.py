"""A model as SQL, Python, a picture or a page. One file a format."""
