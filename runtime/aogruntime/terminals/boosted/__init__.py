"""`alpha boosted`: boosted trees with early rejection."""
