"""The rows of a fit: where they come from, the roles of their columns, and how they are split.

A `Source` is a table in partitions, which lie in memory, in a scratch file or on a Dask cluster.
Dask is imported only when the user hands over a Dask collection or names a scheduler.
"""
