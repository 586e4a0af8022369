"""Text similarity, candidate retrieval and linear learners."""
