"""The open document, and the background work that derives trees, orders and heatmaps from it."""
