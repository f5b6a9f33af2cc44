"""The rows of `python -m benchmarks`: dyadscope beside its peers, and against its targets."""
