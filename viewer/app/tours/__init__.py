"""Tours: views in sequence, kept in a TOML file, played in the window or rendered to a film."""
