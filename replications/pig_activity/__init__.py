"""Four-hour forecasts of pig activity from accelerometers (Divina et al. 2024).

The paper's method, in its order:

- `series`: Section 3.1. Readings become ten-minute means, and are tested for stationarity.
- `windows`: Figure 4. A series becomes a matrix of w inputs and h targets.
- `methods`: Section 3.2. The seven single methods.
- `ensemble`: Figure 5. A linear regression stacks three of them.
- `protocol`: Section 4. The split in time order, transfer to other animals, and the four errors.

Our additions are `leak_free` (the fair test), `baselines` and `challenger`.

`data` and `exports` read the input. `evaluation` runs every method under every protocol, through
`fits`, and hands the forecasts to `results`. `report` turns those into the page. `predict` applies
the `fair_models` to new records, and `simulation` checks the generator and the intervals. `study`
declares all this to the suite.
"""
