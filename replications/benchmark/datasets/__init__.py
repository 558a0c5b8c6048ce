"""The public data sets of the general tasks, one to a module. `catalogue` lists them.

A module holds a set's source, its card and its loader. Its task settings are in `conf/data/`.
"""
