"""How a model fares on labelled pictures: figures, curves, and its worst mistakes."""
