"""The examples that the shipped weights of `align` and `dedupe` are trained on."""
