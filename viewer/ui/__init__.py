"""The window, its input and its panels. Panels only read the session and edit its `ViewState`."""
