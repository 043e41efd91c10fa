"""Everything that decides a picture, besides the open file. Each setting is declared once, here."""
