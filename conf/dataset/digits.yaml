# Ten digits, from the 64 pixels of 1,797 images (bundled with scikit-learn).
source: digits
