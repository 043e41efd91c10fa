"""The parts of the Scene panel that inspect, hide and measure things."""
