# Stop early: depth 5 and 5 rows a leaf, unless the algo keys say otherwise
name: pre
