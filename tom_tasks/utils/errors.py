"""The errors that bad input raises."""


class TomTasksError(ValueError):
    """Bad input. The message names the cause and the way out."""


class DataError(TomTasksError):
    """A data file is missing, damaged or wrongly shaped."""


class SpoiledRunError(TomTasksError):
    """The model's responses cannot give a true score."""
