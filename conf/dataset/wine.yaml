# Three cultivars, from 13 measurements of 178 wines (bundled with scikit-learn).
source: wine
