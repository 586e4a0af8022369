"""The papers' experiments, and the protocols of the public benchmarks."""
