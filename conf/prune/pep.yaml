# Pessimistic
defaults: [/schema/prune@_here_, _self_]
name: pep
