"""The HTTP libraries, each behind the two methods of a back end. Each is imported on use."""

from blockwire.model.errors import UsageError


def library_of(http: object, *kinds: str) -> str:
    """Name the package of a caller's HTTP client, which must be one of `kinds` or a subclass."""
    for cls in type(http).__mro__:
        package = cls.__module__.partition(".")[0]
        if f"{package}.{cls.__name__}" in kinds:
            return package
    raise UsageError(f"Expected `http` to be one of {', '.join(kinds)}; got {type(http).__name__}")
