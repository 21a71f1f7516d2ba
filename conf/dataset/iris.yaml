# Three species, from 4 measurements of 150 flowers (bundled with scikit-learn).
source: iris
