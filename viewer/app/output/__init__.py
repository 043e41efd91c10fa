"""Pictures, timings and summaries that need no window."""
