"""What the columns of a table hold: texts, codes and quantities."""
