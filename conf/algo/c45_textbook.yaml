# Plain gain ratio, as taught
_target_: trees.c45
variant: textbook
