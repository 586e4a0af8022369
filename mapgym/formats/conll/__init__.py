"""LabelledSpan sentences: semantic roles, and entities with their relations."""
