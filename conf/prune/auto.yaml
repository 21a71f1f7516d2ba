# The algorithm's own: ccp for CART, ebp for C4.5, none for ID3
defaults: [/schema/prune@_here_, _self_]
name: auto
