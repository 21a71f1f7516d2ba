# Regression: leaves predict the mean
name: squared_error
