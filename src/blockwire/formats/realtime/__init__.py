"""The realtime protocols, as state machines that do no I/O."""
