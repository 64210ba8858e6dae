"""The errors and warnings that relicglass raises. The command line prints an error as one line."""


class RelicglassError(Exception):
    """Something that the user can put right; the message says what."""


class InputError(RelicglassError, ValueError):
    """An array, table or option that cannot be used as it is."""


class ModelFileError(InputError):
    """A model file that is missing, damaged or from a newer release."""


class OutputError(RelicglassError, OSError):
    """An output that could not be written. Any earlier output is intact."""


class MissingExtraError(RelicglassError, ImportError):
    """An optional dependency that is not installed."""


class RelicglassWarning(UserWarning):
    """A result that is defined, but may not be what was expected."""
