"""The realtime side of `FakeProvider`."""
