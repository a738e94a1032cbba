"""Executes plans: trains their parameters and parses images. Users import `aogdsl`, not this."""
