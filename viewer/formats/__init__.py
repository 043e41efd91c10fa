"""Other people's file formats, read into plain data."""
