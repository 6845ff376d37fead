"""The project's checks and chores. `nox` alone runs lint and the tests."""

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_existing_virtualenvs = True

PROJECT = nox.project.load_toml("pyproject.toml")


def install(session, *groups):
    session.install("-e", ".[test]", *nox.project.dependency_groups(PROJECT, *groups))


@nox.session
def lint(session):
    """Run ruff on all code, strict mypy on the source, and the import contracts."""
    install(session, "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def tests(session):
    """Run the tests. Those on recorded traffic need BLOCKWIRE_CORPUS."""
    install(session)
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def ollama(session):
    """Talk to a real Ollama server, which is installed with micromamba unless it is on PATH."""
    install(session, "ollama")
    session.run("pytest", "integration/ollama", *session.posargs)


@nox.session
def vision(session):
    """Have a real vision model read a photo, served by transformers."""
    install(session, "vision")
    session.run("pytest", "integration/vision", *session.posargs)


@nox.session
def bench(session):
    """Measure speed beside the peers."""
    install(session, "bench")
    session.run("python", "-m", "benchmarks", *session.posargs)


@nox.session
def schemas(session):
    """Write schemas/ again from the model and the SDKs. With `-- --check`, only compare."""
    install(session, "schemas")
    session.run("python", "-m", "scripts.write_schemas", *session.posargs)


@nox.session
def registry(session):
    """Write the model data, and the docs' table of it, again from the public data sets."""
    install(session, "registry")
    session.run("python", "-m", "scripts.write_registry", *session.posargs)
