"""The part of `FakeProvider` that makes images and videos.

Like the referee, it writes the providers' shapes anew, so that it cannot share a codec's mistake.
"""
