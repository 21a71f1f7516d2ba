# Leave one row out
defaults: [/schema/cv@_here_, _self_]
name: loo
