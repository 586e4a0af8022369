"""What builds the published results, and the pages and pictures that are drawn from them."""
