"""Scoring new rows alone, as `state=FILE` does.

The state keeps each unit's latest input rows and a record of the results given so far. A call adds
its rows, applies the model to as much of the past as its `Memory` names, and gives the results that
are new or have changed. So there is no second way of scoring that could differ from a batch.
"""
