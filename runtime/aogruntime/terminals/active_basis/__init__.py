"""`alpha active_basis`: the papers' generative template (sec. 4.3)."""
