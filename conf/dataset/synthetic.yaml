# A generated table of any size: dataset.n_rows=200000 dataset.n_features=20
source: synthetic
