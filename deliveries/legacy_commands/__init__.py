"""Commands imported from a legacy system. Each blocks its month until people classify it."""
