"""From a neuron to numbers: morphometrics, point clouds and images."""
