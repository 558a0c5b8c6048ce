"""What will this unit's series do next?

`cases` and `split` say what is forecast from when, `past` is all that a method sees, `model` fits
and asks one, and `problem` is the fair test.
"""
