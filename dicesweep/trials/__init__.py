"""Readers and checks, which hand plain arrays on."""
