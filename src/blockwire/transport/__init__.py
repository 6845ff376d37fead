"""Sending requests over HTTP.

An operation is written once, as a flow (`flow`), and run by a driver (`driver`, `async_driver`)
on an HTTP library (`backends`). `base` holds the flows of a client's methods.
"""
