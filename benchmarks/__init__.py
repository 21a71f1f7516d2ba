"""Time gaintree against other tools on the same data: `python -m benchmarks --help`."""
