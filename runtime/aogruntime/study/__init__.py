"""The papers' numerical study, for any grammar: isolate each process, measure it, and then combine them."""
