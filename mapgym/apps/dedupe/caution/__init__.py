"""Holding back the likely pairs for which a table gives no evidence. A false merge costs more than a missed one.

A classifier always finds some pairs likelier than others, even in a table without duplicates. So each table has to
show what its duplicates look like, by its sure ones: pairs that differ in nothing but the marks of a second entry.
"""
