# Malignant or benign, from 30 measurements of 569 tumours (bundled with scikit-learn).
source: breast_cancer
