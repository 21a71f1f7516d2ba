# Error-based, as in C4.5
defaults: [/schema/ebp@_here_, _self_]
name: ebp
