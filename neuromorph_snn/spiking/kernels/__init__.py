"""Compiled CPU forms of the layers. Each has one portable torch form, which is its reference."""
