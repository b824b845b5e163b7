"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause in one line."""
