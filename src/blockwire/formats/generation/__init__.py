"""The wire shapes of making images and videos."""
