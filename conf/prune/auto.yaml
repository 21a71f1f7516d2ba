# The algorithm's own: ccp for CART and lookahead, ebp for C4.5, none for ID3
defaults: [/schema/prune@_here_, _self_]
name: auto
