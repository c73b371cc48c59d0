"""The simulator in floats, and its gradients."""
