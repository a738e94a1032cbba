"""Training geometric nodes from segment, point and outline labels."""
