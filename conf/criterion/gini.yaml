# Gini impurity
name: gini
