"""What the tests share: builders of small inputs, and independent references."""
