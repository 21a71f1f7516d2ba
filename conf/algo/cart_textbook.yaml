# Breiman's CART: pruned by errors, with surrogates and plain shares
_target_: trees.cart
variant: textbook
