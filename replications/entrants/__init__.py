"""The papers' methods and outside peers, adapted to the general tasks. They enter by `_target_`."""
