"""Readers and writers of users' files. Here is what all share: text, and compression."""
