"""The public codec: decode, encode, convert and check."""
