"""Every method on every public data set.

`scoring` turns one set's predictions into a `results.Round`, `standings` sums the rounds up, and
`page` tells of them. `elsewhere` tells a study's readers how its method did.
"""
