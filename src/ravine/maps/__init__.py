"""Kohonen layers and self-organising maps. docs/maps.md describes them.

`model` and all that it imports are plain NumPy, so that a saved map needs no kernel.
"""
