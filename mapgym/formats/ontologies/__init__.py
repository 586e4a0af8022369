"""Ontologies and other hierarchies of concepts, and links between two of them."""
