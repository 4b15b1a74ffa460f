"""scikit-learn estimators for neurons, the table of their names, and the model file."""

from neuromorph_snn.classifiers.estimator import NeuronClassifier, describer_for, make_classifier
from neuromorph_snn.classifiers.model_file import load_model, save_model
from neuromorph_snn.classifiers.registry import MODEL_NAMES

__all__ = [
    "MODEL_NAMES",
    "NeuronClassifier",
    "describer_for",
    "load_model",
    "make_classifier",
    "save_model",
]
