# The algorithm's own: ccp for CART and lookahead, ebp for C4.5, none for ID3
name: auto
