"""The errors that a user's input can cause. The command line prints them without a traceback."""


class AogError(Exception):
    """Bad input. The message names the file, the place and the cause."""


class ImageError(AogError):
    """A picture cannot be read."""


class LabelError(AogError):
    """Labels cannot be read, or do not give the grammar what it asks for."""


class ModelError(AogError):
    """A model file cannot be read."""
