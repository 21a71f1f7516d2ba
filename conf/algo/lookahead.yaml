# Searches ahead for a smaller, more accurate binary tree
defaults: [/schema/lookahead@_here_, _self_]
name: lookahead
