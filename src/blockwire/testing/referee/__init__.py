"""What a format's maker would refuse.

It reads the JSON as it was sent and has its own tables. It shares no rule with the encoder, so
that a request which passes is evidence about the encoder.
"""
