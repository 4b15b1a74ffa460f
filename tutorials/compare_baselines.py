"""Compare a spiking network with the baselines. Copy this file and edit it.

Usage: python compare_baselines.py [FOLDER]

FOLDER holds labels.csv, or one folder for each class. Without it, the bundled cells are used.
"""

import sys

import neuromorph_snn as nms

folder = sys.argv[1] if len(sys.argv) > 1 else nms.example_path()
models = {
    "spcnnet, 10 epochs": nms.make_classifier("spcnnet", epochs=10),
    "logistic regression": nms.make_classifier("lr"),
    "3 neighbours": nms.make_classifier("knn", n_neighbors=3),
}
comparison = nms.compare(folder, models, n_folds=3, store="results/.folds")
print(comparison)
print(nms.write_report(comparison, "results"))
