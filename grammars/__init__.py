"""The shipped grammars and their trained models."""
