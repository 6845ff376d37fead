"""A format's words for the causes of an error."""

from blockwire.model.errors import ProviderError


def word_for(error: ProviderError, words: dict[type[ProviderError], str]) -> str:
    """Return the word of the error's own class or, failing that, of its nearest base."""
    return next(words[cls] for cls in type(error).__mro__ if cls in words)
