"""What runs an episode, below the Gymnasium surface: its rules, its counts, its snapshots, and batches of episodes."""
