# Your own table: dataset.path=churn.csv dataset.target=Churn
source: file
