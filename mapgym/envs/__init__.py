"""The Gymnasium surface: one environment class, which a task supplies with instances."""
