"""One reader for each file format. Each gives a `RawSheet` of cells that have no meaning yet."""
