# Ten melons to train on and seven to prune by. From Zhou Zhihua, Machine Learning, chapter 4.
source: watermelon_holdout
validation: watermelon_validation
