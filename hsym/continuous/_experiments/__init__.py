"""The experiments of *Continuous neural networks*: kernel machines on USPS, MNIST and LETTERS."""
