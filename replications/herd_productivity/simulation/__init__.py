"""The generator's twin of a data set, its fidelity, and the calibration of both protocols."""
