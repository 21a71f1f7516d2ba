# One split into training and test rows
defaults: [/schema/holdout@_here_, _self_]
name: holdout
