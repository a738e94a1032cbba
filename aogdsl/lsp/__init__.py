"""The language server. Only `server`, `documents` and `problems` know the protocol."""
