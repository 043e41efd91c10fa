"""A window that runs in a process of its own, so that the program that opened it can go on."""
