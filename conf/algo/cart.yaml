# Binary splits by Gini or squared error, with surrogates
defaults: [/schema/cart@_here_, _self_]
name: cart
