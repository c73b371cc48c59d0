"""The Fourier series of a circuit: coefficients, support, variance and training."""
