"""Times eliminant beside msolve and checks that the answers agree. Run `python -m benchmarks --help`."""
