# Plain gain ratio, as taught
defaults: [/schema/c45@_here_, _self_]
name: c45
variant: textbook
