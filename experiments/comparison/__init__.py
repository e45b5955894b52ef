"""Many adapters over many seeds, on a suite, a table or the live server."""
