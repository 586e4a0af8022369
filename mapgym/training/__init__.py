"""What agents and baselines share: budgets, scaling, linear weights and saving."""
