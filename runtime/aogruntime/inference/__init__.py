"""Parsing: runs a plan's inference steps on one picture."""
