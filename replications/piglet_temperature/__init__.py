"""Piglet temperatures from their environment, with four algorithms and a random search.

The paper's steps, in its order:

    2.1    The readings, and their description (Table 2)      data.py, public_data.py
    2.2.1  The split into training and test rows              protocol.py
    2.2.2  GLM, random forest, boosting and neural network    replications.learners
    2.2.3  The random search over Table 1                     search.py, printed.py
    2.2.3  The winners' errors, and the artificial inputs     protocol.py

Our additions:

    Other methods                                             baselines.py
    The fair test, on held-out pens and days                  leak_free.py
    Temperatures for new conditions                           predict.py
    Checks on generated piglets                               simulation/

results.py runs it all, report/ words it, and study.py declares it to the suite.
"""
