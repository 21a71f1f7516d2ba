# Quinlan's C4.5 release 8, as Weka's J48
_target_: trees.c45
