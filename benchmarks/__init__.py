"""Timings, each beside its peer or target. Run them with `scripts/bench`.

A module here that has a `measure` function is a benchmark. It runs in a process of its own, on a
copy of the agency of its `SIZE`, and yields results. It may also say:

- `SIZE = ("normal", "large")`, to run on each;
- `MOST_GROWTH`, how many times slower its timings may be on the second size than on the first;
- `ONLY_READS = True`, so that the next benchmark can use the same copy.
"""
