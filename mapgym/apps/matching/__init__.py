"""What `align` and `dedupe` share: learning from a user's decisions, running the agent, and choosing what to review."""
