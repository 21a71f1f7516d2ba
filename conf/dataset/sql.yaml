# A query's rows: dataset.uri=sqlite:///bank.db dataset.query='SELECT * FROM loans'
source: sql
