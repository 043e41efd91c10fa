"""A tour to take home: as a PDF, as a web page, or as an archive that plays on another machine."""
