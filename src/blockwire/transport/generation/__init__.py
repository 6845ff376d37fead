"""Making images and videos."""
