# Reduced-error, on held-back rows
defaults: [/schema/rep@_here_, _self_]
name: rep
