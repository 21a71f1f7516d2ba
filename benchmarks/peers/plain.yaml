path: null # a CSV file with the target last; null is the breast cancer table
criterion: gini
max_depth: null
alphas: 20 # how many to search; 0 leaves the tree unpruned
folds: 10
seed: 0
