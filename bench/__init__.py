"""Benchmarks. The product never imports this package."""
