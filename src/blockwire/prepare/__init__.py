"""The passes that fit a request or a reply to a target, one job a file."""
