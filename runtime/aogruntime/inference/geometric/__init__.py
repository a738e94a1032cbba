"""Parsing with geometric nodes: segments, and what is joined from them."""
