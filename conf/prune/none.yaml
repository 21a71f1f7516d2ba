# Keep the tree as grown
defaults: [/schema/prune@_here_, _self_]
name: none
