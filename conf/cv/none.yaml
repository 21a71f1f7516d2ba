# Only the final fit
defaults: [/schema/cv@_here_, _self_]
name: none
