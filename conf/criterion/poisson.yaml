# Regression on counts
name: poisson
