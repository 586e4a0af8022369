"""What practitioners run on their own files."""
