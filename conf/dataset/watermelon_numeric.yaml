# The melons with their density and sugar content. From Zhou Zhihua, Machine Learning, chapter 4.
source: watermelon_numeric
