"""The four regressors on in-process libraries: H2O's models and settings, without Java."""

from replications.learners.fast.boosting import GBM
from replications.learners.fast.dnn import DNN
from replications.learners.fast.forest import RF
from replications.learners.fast.glm import GLM

__all__ = ["DNN", "GBM", "GLM", "RF"]
