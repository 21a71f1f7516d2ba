# A table fetched from OpenML: dataset.name=credit-g or dataset.id=31
source: openml
