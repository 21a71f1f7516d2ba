# Regression: leaves predict the median
name: absolute_error
