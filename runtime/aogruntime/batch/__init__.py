"""Parsing many pictures, and writing what was found."""
