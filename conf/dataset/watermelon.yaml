# Seventeen melons: a good one or not? From Zhou Zhihua, Machine Learning, chapter 4.
source: watermelon
