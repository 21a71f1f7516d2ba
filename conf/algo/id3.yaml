# Multiway splits by information gain
defaults: [/schema/algo@_here_, _self_]
name: id3
