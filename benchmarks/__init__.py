"""Speed, measured beside the peers. Run with `nox -s bench`."""
