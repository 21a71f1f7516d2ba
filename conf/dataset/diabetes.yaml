# Regression: disease progression of 442 patients (bundled with scikit-learn).
source: diabetes
