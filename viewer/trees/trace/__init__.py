"""What all ray traversals share: rays, intersection tests and counters."""
