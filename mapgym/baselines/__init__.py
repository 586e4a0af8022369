"""The systems that the learners are measured against."""
