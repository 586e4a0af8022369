"""Tasks: each turns a domain's objects into instances, and supplies an environment id with them."""
