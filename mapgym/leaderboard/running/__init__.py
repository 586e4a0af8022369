"""Running agents: evaluation, jobs and their processes, and replays of stored runs."""
