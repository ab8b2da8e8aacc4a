"""Benchmarks of xl-tsvd against baselines. Run `python -m benchmarks`."""
